import pytest
from fastapi.testclient import TestClient

from geneloom import Results
from geneloom.web.app import create_app


@pytest.fixture(scope="package")
def results(finished):
    with Results(finished.out) as opened:
        yield opened


@pytest.fixture(scope="package")
def client(results):
    """Calls the app in this process; nothing listens."""
    with TestClient(create_app(results), base_url="http://127.0.0.1") as client:
        yield client
