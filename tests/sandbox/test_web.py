import json
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from sandbox.web import markdown
from tests.sandbox.conftest import client

HOSTILE = '<img src=x onerror="alert(1)"><script>alert(1)</script>'
MANIFEST = {
    "name": "Countersign Test",
    "url": "http://127.0.0.1/",
    "redirect_url": "http://127.0.0.1/created",
    "setup_url": "http://127.0.0.1/installed",
    "default_permissions": {"issues": "write"},
    "default_events": ["issue_comment"],
}


def target(response):
    return httpx.URL(response.headers["Location"])


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("a <b onclick=x>b</b>", "<p>a &lt;b onclick=x&gt;b&lt;/b&gt;</p>"),
        ("a<!-- hidden -->b `<!-- shown -->`", "<p>ab <code>&lt;!-- shown --&gt;</code></p>"),
        (
            "<details><summary>More</summary><details open ontoggle=x>",
            "<details><summary>More</summary>&lt;details open ontoggle=x&gt;",
        ),
        ("[a](javascript:alert(1))", "<p>[a](javascript:alert(1))</p>"),
        ("```diff\n+<i>\n```", '<pre><code class="language-diff"><span class="added">+&lt;i&gt;\n</span></code></pre>'),
    ],
)
def test_markdown(text, html):
    assert markdown.render(text).strip() == html


def test_another_site_cannot_comment(issue):
    assert httpx.post(issue.html_url, data={"body": "Hi"}, headers={"Origin": "http://other.test"}).status_code == 403
    assert issue.comments == []


def test_an_app_is_registered_and_installed(hub, repo, received):
    form = {"manifest": json.dumps(MANIFEST | {"hook_attributes": {"url": hub.webhook_url}})}
    url = f"{hub.url}/organizations/acme/settings/apps/new?state=s1"
    assert 'id="create"' in httpx.post(url, data=form).text
    created = target(httpx.post(url, data=form | {"confirmed": "create"}))
    assert (created.path, created.params["state"], repo.installation) == ("/created", "s1", None)
    conversion = f"{hub.url}/api/v3/app-manifests/{created.params['code']}/conversions"
    app = httpx.post(conversion).json()
    assert (app["slug"], app["pem"]) == ("countersign-test", hub.env()["GITHUB_PRIVATE_KEY"])
    assert httpx.post(conversion).status_code == 404
    installed = target(httpx.post(f"{app['html_url']}/installations/new"))
    assert (installed.path, installed.params["installation_id"]) == ("/installed", str(repo.installation.id))
    assert received[0].json["action"] == "created"
    assert repo.installation.permissions == {"metadata": "read", "issues": "write"}


@pytest.mark.parametrize("event", ["pull_request", "installation"])
def test_a_manifest_cannot_subscribe_to_just_any_event(hub, event):
    manifest = MANIFEST | {"hook_attributes": {"url": "http://127.0.0.1/webhook"}, "default_events": [event]}
    assert httpx.post(f"{hub.url}/settings/apps/new", data={"manifest": json.dumps(manifest)}).status_code == 422


def test_signing_in(hub, repo):
    query = {"client_id": hub.app.client_id, "redirect_uri": "http://127.0.0.1/back", "state": "s2"}
    assert 'id="triager"' in httpx.get(f"{hub.url}/login/oauth/authorize", params=query).text
    back = target(httpx.post(f"{hub.url}/login/oauth/authorize", params=query, data={"confirmed": "triager"}))
    form = {"client_id": hub.app.client_id, "client_secret": hub.app.client_secret, "code": back.params["code"]}

    def exchange(**changes):
        return httpx.post(
            f"{hub.url}/login/oauth/access_token", data=form | changes, headers={"Accept": "application/json"}
        ).json()

    assert exchange(client_secret="wrong") == {"error": "incorrect_client_credentials"}
    user = client(hub.url, exchange()["access_token"])
    assert exchange() == {"error": "bad_verification_code"}
    [listed] = user.get(f"/user/installations/{repo.installation.id}/repositories").json()["repositories"]
    assert (back.params["state"], listed["permissions"]["triage"], listed["permissions"]["push"]) == ("s2", True, False)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on PATH")
def test_the_page_in_a_browser(hub, repo, api, received):
    pull = hub.stranger.open_pull(repo, HOSTILE, HOSTILE, fork=True)
    button = {"label": "Approve", "description": "Merge", "identifier": "approve"}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(hub.url)
        expect(page.locator("h1")).to_have_text(f"{HOSTILE} #1")
        expect(page.locator("body img, body script")).to_have_count(0)

        page.get_by_label("Your comment").fill("half written")
        api.post(
            "/check-runs",
            json={"name": "Merge", "head_sha": pull.head_sha, "conclusion": "neutral", "actions": [button]},
        )
        expect(page.get_by_role("button", name="Approve")).to_be_visible()
        expect(page.get_by_label("Your comment")).to_have_value("half written")
        page.get_by_role("button", name="Approve").click()
        click = hub.wait_for(lambda: [each.json for each in received if "requested_action" in each.json])[0]
        assert (click["sender"]["login"], click["requested_action"]) == ("maintainer", {"identifier": "approve"})

        page.get_by_role("button", name="stranger").click()
        expect(page.get_by_text("Buttons need write access")).to_be_visible()
        page.get_by_label("Your comment").fill("**Hello**")
        page.get_by_role("button", name="Comment").click()
        expect(page.locator(".prose strong")).to_have_text("Hello")
        assert pull.comments[0].author == "stranger"
