import base64
import time

import httpx
import pytest

from tests.webapp.visitor import sign_in
from webapp.app import create_app
from webapp.dashboard.cookies import SESSION, _cipher


def test_every_way_in_leads_to_signing_in(app):
    for path in ("/", "/runs", "/runs/", "/runs/1", "/overview"):
        assert "Sign in with GitHub" in httpx.get(app.url + path, follow_redirects=True).text


@pytest.mark.parametrize(
    ("wanted", "landed"),
    [("/runs/7", "/runs/7"), ("/runs?state=done", "/runs?state=done"), ("//other.test", "/runs"), ("/runs\n", "/runs")],
)
def test_signing_in_ends_on_a_page_of_the_dashboard(app, wanted, landed):
    assert sign_in(app.url, "writer", wanted).landed == landed


def test_the_cookie_hides_the_token_and_suits_another_process(app, hub, repo):
    cookie = sign_in(app.url, "writer").cookies[SESSION].strip('"')
    [token] = [token for token in hub.tokens if token.startswith("ghu_")]
    assert token not in cookie and token.encode() not in base64.urlsafe_b64decode(cookie)

    other = create_app(app.runtime).test_client()

    def status(value):
        other.set_cookie(SESSION, value)
        return other.get("/runs").status_code

    assert [status(value) for value in (cookie, cookie[:-9] + "AAAAAAAA=", "é", "")] == [200, 302, 302, 302]
    cipher = _cipher(app.runtime.settings, SESSION)
    aged = [cipher.encrypt_at_time(cipher.decrypt(cookie), int(time.time()) - hours * 3600) for hours in (7, 9)]
    assert [status(value.decode()) for value in aged] == [200, 302]


def test_a_sign_in_from_another_browser_is_refused(app):
    first, second = httpx.Client(base_url=app.url), httpx.Client(base_url=app.url)
    second.get("/login/start")
    back = httpx.post(first.get("/login/start").headers["Location"], data={"confirmed": "writer"}).headers["Location"]
    assert (second.get(back).status_code, httpx.get(back).status_code, first.get(back).status_code) == (400, 400, 302)


def test_a_revoked_token_and_signing_out_end_the_session(app, hub, repo):
    revoked = sign_in(app.url, "writer")
    hub.tokens.pop(next(token for token in hub.tokens if token.startswith("ghu_")))
    leaving = sign_in(app.url, "writer")
    leaving.post("/logout")
    assert [client.get("/runs").headers["Location"] for client in (revoked, leaving)] == ["/login?next=/runs"] * 2


def test_behind_https_cookies_are_secure_and_github_gets_the_public_address(launch):
    answer = httpx.get(launch(env={"COUNTERSIGN_URL": "https://bot.example.com"}).url + "/login/start")
    assert httpx.URL(answer.headers["Location"]).params["redirect_uri"] == "https://bot.example.com/login/callback"
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(answer.headers["Set-Cookie"].split("; "))


def test_without_a_client_secret_the_page_says_what_to_set(launch):
    answer = httpx.get(launch(env={"GITHUB_CLIENT_SECRET": ""}).url + "/runs", follow_redirects=True)
    assert (answer.status_code, "GITHUB_CLIENT_SECRET" in answer.text) == (503, True)
