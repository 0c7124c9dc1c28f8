import time

import httpx
import jwt
import pytest
from werkzeug import Request, Response

from sandbox.server import Server


def client(base_url, token):
    headers = {"Authorization": f"Bearer {token}", "X-GitHub-Api-Version": "2026-03-10"}
    return httpx.Client(base_url=base_url, headers=headers, verify=False, trust_env=False)


def app_jwt(hub, **claims):
    now = int(time.time())
    return jwt.encode({"iat": now - 60, "exp": now + 540, "iss": str(hub.app.id), **claims}, hub.key, "RS256")


@pytest.fixture
def pull(hub, repo):
    return hub.writer.open_pull(repo, "Add a note", files={"note.txt": "one\ntwo\n"}, branch="add/note")


@pytest.fixture
def api(hub, repo):
    """The App's installation, below the repository's address."""
    with client(repo.url, hub.installation_token(repo)) as api:
        yield api


@pytest.fixture
def app(hub):
    with client(hub.url, app_jwt(hub)) as app:
        yield app


@pytest.fixture
def received(hub):
    """The requests that reach the App's address."""
    requests = []

    def respond(environ):
        requests.append(Request(environ))
        return Response("stored", 202)

    server = Server(0, respond)
    server.thread.start()
    hub.webhook_url = f"http://127.0.0.1:{server.server_address[1]}/webhook"
    yield requests
    server.stop()
