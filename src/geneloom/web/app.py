"""The app, put together, and its server."""

from __future__ import annotations

import gc
import socket
import sys
from collections.abc import Callable, Iterable

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import JSONResponse, Response
from threadpoolctl import threadpool_limits

from geneloom.errors import GeneloomError, InputError
from geneloom.progress import say
from geneloom.results import Results
from geneloom.store.run_record import RunRecord
from geneloom.version import VERSION
from geneloom.web import api, list_pages, pages
from geneloom.web.access import Access, Gate
from geneloom.web.site import Site
from geneloom.web.uploads import MAX_BYTES

# Python's default of 5 ms would make a search wait that long behind each busy request, many times over.
_THREAD_SWITCH_SECONDS = 0.001


def create_app(results: Results, access: Access | None = None) -> FastAPI:
    """The pages and the API of a study. Keep `results` open while it serves."""
    access = access or Access()
    app = FastAPI(
        title="geneloom",
        summary="Genes, terms, predictions and their evidence, from one finished study. Read-only.",
        version=VERSION,
        # FastAPI's own documentation pages would load their scripts from outside hosts.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        max_body_size=MAX_BYTES,
    )
    app.state.site = Site(results)
    app.include_router(api.router, prefix="/api")
    for router in (pages.router, list_pages.router):
        app.include_router(router, include_in_schema=False)
    for kind in (GeneloomError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain_error)
    app.add_middleware(Gate, token=access.token)
    # Against DNS rebinding, by which another site's page could read a server on loopback.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=access.names, www_redirect=False)
    return app


def serve(
    results: Results, host: str, port: int, names: Iterable[str], announce: Callable[[str], object]
) -> None:
    """Serve until interrupted. `announce` gets the link once the study is in memory."""
    config = RunRecord(results.out).config
    if config.expression and not config.sources_of("annotations"):
        raise InputError(
            f"The app shows predicted functions, and the study in {results.out} only infers expression. "
            "Open the report.html that `geneloom expression train` writes."
        )
    access = Access.of(host, names)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Give another --port or --host."
        ) from None
    # asyncio sets this only on sockets of its own making. Without it, a short answer waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, results:
        app = create_app(results, access)
        say("Reading the study")
        app.state.site.warm_up()
        # The indexes are millions of objects, which a full collection would walk while users wait.
        gc.freeze()
        sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
        # No access log, since an address can hold the token or a gene list.
        settings = uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False, ws="none")
        announce(access.link(listener.getsockname()[1]))
        # Requests share the cores, so threads within one would only get in each other's way.
        with threadpool_limits(1):
            uvicorn.Server(settings).run([listener])


def _explain_error(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        message = f"A request may have {MAX_BYTES // 2**20} MB at most." if status == 413 else error.detail
    elif isinstance(error, RequestValidationError):
        status = 422
        message = " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors()[:5])
    else:
        status, message = 400 if isinstance(error, InputError) else 503, str(error)
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": message}, status, headers)
    site: Site = request.app.state.site
    return site.page(request, "error.html", status=status, message=message)
