import httpx

from tests.webapp.visitor import sign_in
from webapp.dashboard.cookies import SESSION


def test_a_cookie_copied_before_signing_out_opens_nothing_and_other_sessions_go_on(app, repo):
    leaving = sign_in(app.url, "writer")
    elsewhere = sign_in(app.url, "writer")
    copy = httpx.Client(base_url=app.url, cookies={SESSION: leaving.cookies[SESSION]})
    assert copy.get("/runs").status_code == 200

    leaving.post("/logout")
    app.restart()
    assert [copy.get(page).status_code for page in ("/runs", "/runs/1", "/overview")] == [302] * 3
    assert elsewhere.get("/runs").status_code == 200
