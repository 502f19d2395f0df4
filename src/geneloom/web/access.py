"""Who may ask the app: the names that it answers to, its token, and the headers that confine its pages."""

from __future__ import annotations

import ipaddress
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass

import psutil
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
_LOOPBACK_NAMES = ("localhost", LOOPBACK, "[::1]")
_COOKIE_SECONDS = 30 * 24 * 3600
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


@dataclass(frozen=True)
class Access:
    """The names that a request's Host header may have, the one to hand out first; and any token."""

    names: tuple[str, ...] = _LOOPBACK_NAMES
    token: str | None = None

    @classmethod
    def of(cls, host: str, names: Iterable[str] = ()) -> Access:
        """For a server that listens on `host`. It has a token if other machines can reach it.

        Args:
            host: An address or a name of this machine; 0.0.0.0 or :: for all.
            names: Other names that lead to it, such as a proxy's.
        """
        try:
            address = ipaddress.ip_address(host)
            everywhere, local = address.is_unspecified, address.is_loopback
        except ValueError:
            everywhere, local = False, host == "localhost"
        own, names = _own_names() if everywhere else [host], list(names)
        written = [f"[{name}]" if ":" in name else name for name in (*names, *own)]
        return cls((*written, *_LOOPBACK_NAMES), None if local and not names else secrets.token_urlsafe(24))

    def link(self, port: int) -> str:
        """The address to give to colleagues."""
        return f"http://{self.names[0]}:{port}/" + (f"?token={self.token}" if self.token else "")


class Gate:
    """Middleware that asks for the token, if there is one, and adds the headers to every answer.

    A browser gives the token once in the address and gets a cookie. A program gives it as a bearer token.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = (
            self._intercept(Request(scope), self._token) if self._token and scope["type"] == "http" else None
        )
        await (answer or self._app)(scope, receive, send_with_headers)

    @staticmethod
    def _intercept(request: Request, token: str) -> Response | None:
        def is_token(text: str) -> bool:
            return secrets.compare_digest(text.encode(), token.encode())

        # Cookies ignore the port, and one machine may serve several studies.
        cookie = f"geneloom-{request.url.port}"
        if is_token(request.query_params.get("token", "")):
            if request.url.path.startswith("/api/"):
                return None
            # The token leaves the address, so that a copied link does not carry it.
            answer = RedirectResponse(f"?{request.url.remove_query_params('token').query}", status_code=303)
            answer.set_cookie(cookie, token, max_age=_COOKIE_SECONDS, httponly=True, samesite="lax")
            return answer
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if is_token(bearer) or is_token(request.cookies.get(cookie, "")):
            return None
        return PlainTextResponse(
            "This study needs its token. Open the whole link that `geneloom serve` printed.",
            status_code=401,
            headers={"WWW-Authenticate": "Bearer"},
        )


def _own_names() -> list[str]:
    """This machine's name and the addresses of its interfaces."""
    addresses = [address for own in psutil.net_if_addrs().values() for address in own]
    numbers = [each.address for each in addresses if each.family in (socket.AF_INET, socket.AF_INET6)]
    return [socket.gethostname(), *numbers]
