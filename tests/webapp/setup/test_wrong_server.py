"""The address leads to another server, which answers 200. GitHub then counts every delivery as arrived."""

import httpx
import pytest
from werkzeug import Response

from sandbox.server import Server
from tests.webapp.doctor.test_doctor import examine
from tests.webapp.setup.test_setup import register
from webapp.app import create_app


@pytest.fixture
def elsewhere():
    server = Server(0, lambda _: Response("Welcome!"))
    server.thread.start()
    yield f"http://127.0.0.1:{server.server_address[1]}"
    server.stop()


def test_the_page_says_so_as_soon_as_the_app_is_installed(runtime, hub, repo, elsewhere):
    client = create_app(runtime).test_client()
    back = register(client, runtime, address=elsewhere, anyway=elsewhere)
    state = httpx.URL(back).params["state"]
    assert "Nearly there" in client.get(back, follow_redirects=True).text
    installed = httpx.post(f"{hub.url}/apps/{hub.app.slug}/installations/new", params={"state": state})
    hub.drain()
    page = client.get(installed.headers["Location"]).text
    assert "GitHub cannot reach this server" in page and "Another server took it" in page


def test_doctor_says_so(app, hub, repo, elsewhere):
    hub.webhook_url = f"{elsewhere}/webhook"
    failures, _ = examine(app)
    assert "Something other than Countersign" in failures["webhook"]
