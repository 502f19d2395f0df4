"""The app's guards, called in this process."""

import pytest
from fastapi.testclient import TestClient

from geneloom.web.access import Access
from geneloom.web.app import create_app
from geneloom.web.uploads import MAX_BYTES


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1"])
def test_loopback_needs_no_token(host):
    assert Access.of(host).token is None


@pytest.mark.parametrize(
    ("host", "names"), [("0.0.0.0", []), ("lab.example", []), ("127.0.0.1", ["lab.example"])]
)
def test_other_machines_get_a_new_token_each_time(host, names):
    first, second = Access.of(host, names), Access.of(host, names)
    assert len(first.token) >= 32 and first.token != second.token
    assert first.link(80).endswith(f"?token={first.token}") and "0.0.0.0" not in first.link(80)


def test_the_token_opens_everything_and_nothing_opens_without_it(results):
    access = Access.of("lab.example")
    with TestClient(create_app(results, access), base_url="http://lab.example:8050") as client:
        for address in ("/", "/report.html", "/openapi.json", "/api/search?q=a", "/?token=", "/?token=é"):
            assert client.get(address).status_code == 401
        assert client.get("/api/search?q=a", headers={"Authorization": f"Bearer {access.token}"}).is_success
        page = client.get(f"/search?q=stress&token={access.token}")
        assert page.is_success and page.url == "http://lab.example:8050/search?q=stress"
        assert "httponly" in page.history[0].headers["set-cookie"].lower()
        assert client.get("/report.html").is_success


def test_another_host_name_is_refused(client):
    assert client.get("/api/search?q=a", headers={"Host": "elsewhere.example"}).status_code == 400
    answer = client.get("/", headers={"Host": "localhost:8050"})
    assert answer.is_success and "default-src 'none'" in answer.headers["content-security-policy"]


def test_a_large_request_is_refused(client):
    assert client.post("/api/rank", content=b" " * (MAX_BYTES + 1)).status_code == 413
    assert client.post("/rank", files={"genes_file": ("a.txt", b"a" * MAX_BYTES)}).status_code == 413
