import json

import httpx
import pytest
from playwright.sync_api import expect

from sandbox.web import markdown
from tests.sandbox.conftest import client
from tests.webapp.visitor import HOSTILE, chromium, needs_chromium

BROWSER = {"Accept": "text/html"}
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
    assert 'id="create"' in httpx.post(url, data=form, follow_redirects=True).text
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


def test_links_lead_to_pages_and_so_do_errors(hub, repo, issue):
    hub.maintainer.release(repo, "v1.0.0", body="**First**")
    pull = hub.writer.open_pull(repo, "Change", files={"new.py": "x = 1\n"}, branch="fix/it")
    run = hub.ci.run(pull, {"tests": ("failure", "It <broke>")})
    check = repo.ci_checks[0]
    hub.maintainer.close(pull)
    hub.maintainer.reopen(pull)
    hub.maintainer.merge(pull)
    pages = {
        "releases/tag/v1.0.0": "<strong>First</strong>",
        f"commit/{pull.head_sha}": "+x = 1",
        "compare/v1.0.0...fix/it": "+x = 1",
        "tree/fix/it": "new.py",
        f"actions/runs/{run.id}": "It &lt;broke&gt;",
        f"actions/runs/{run.id}/job/{check.id}": "It &lt;broke&gt;",
        "../../writer": "made-up people",
        f"runs/{check.id}": "+x = 1",
        "issues/999": "The sandbox has no such page.",
        "wiki": "The sandbox has no such page.",
    }
    for path, text in pages.items():
        page = httpx.get(f"{repo.html_url}/{path}", headers=BROWSER)
        assert text in page.text and page.headers["Content-Type"].startswith("text/html"), path
    assert httpx.get(f"{repo.html_url}/wiki").json() == {"message": "Not Found"}
    assert "Write a comment first." in httpx.post(issue.html_url, data={"body": " "}, headers=BROWSER).text
    timeline = httpx.get(pull.html_url).text
    assert (timeline.count("closed this"), timeline.count("merged this")) == (1, 1)


@needs_chromium
def test_the_page_in_a_browser(hub, repo, api, received):
    pull = hub.stranger.open_pull(repo, HOSTILE, HOSTILE, {"a.py": HOSTILE}, fork=True)
    for _ in range(10):
        hub.stranger.comment(pull, "Any news?")
    button = {"label": "Approve", "description": "Merge", "identifier": "approve"}
    waiting = {"name": "Merge", "head_sha": pull.head_sha, "conclusion": "neutral", "actions": [button]}
    with chromium() as page:
        page.goto(pull.html_url)
        expect(page.locator("h1")).to_have_text(f"{HOSTILE} #1")
        expect(page.locator("#changes .added")).to_have_text(f"+{HOSTILE}")
        expect(page.locator("body img, body script")).to_have_count(0)

        draft = page.get_by_label("Your comment")
        draft.fill("**Hello**")
        check = api.post("/check-runs", json=waiting | {"output": {"title": "Waiting", "summary": "All of it"}}).json()
        approve = page.get_by_role("button", name="Approve")
        approve.focus()
        hub.maintainer.label(pull, "bug")
        expect(page.locator(".event")).to_contain_text("added bug")
        expect(approve).to_be_focused()
        page.keyboard.press("Enter")
        click = hub.wait_for(lambda: [each.json for each in received if "requested_action" in each.json])[0]
        assert (click["sender"]["login"], click["requested_action"]) == ("maintainer", {"identifier": "approve"})

        httpx.post(f"{hub.url}/_person", data={"person": "stranger"})  # as from another tab
        expect(page.get_by_text("Buttons need write access")).to_be_visible()
        page.get_by_role("button", name="maintainer").click()
        expect(approve).to_be_visible()
        expect(draft).to_have_value("**Hello**")

        repo.check_runs[0].actions = []  # unannounced, so that the page still shows the button
        approve.click()
        expect(page.get_by_role("alert")).to_contain_text("That button is gone")
        undo = {"label": "Undo", "description": "Take it back", "identifier": "undo"}
        api.patch(f"/check-runs/{check['id']}", json={"conclusion": "success", "actions": [undo]})
        expect(page.get_by_text("All of it")).to_be_hidden()
        expect(page.locator("#checks summary:has(.success)")).to_be_focused()
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Undo").click()
        hub.wait_for(lambda: any(each.json.get("requested_action") == {"identifier": "undo"} for each in received))

        page.reload()
        expect(draft).to_have_value("**Hello**")
        page.get_by_role("button", name="Comment").click()
        expect(page.locator(".prose strong")).to_be_in_viewport()
        expect(draft).to_have_value("")
        hub.bot.comment(pull, "The reply")
        expect(page.get_by_text("The reply")).to_be_in_viewport()

        page.get_by_role("button", name="stranger").click()
        expect(page.locator("#writer")).to_contain_text("stranger")
        page.get_by_role("link", name="New issue").click()
        page.get_by_label("Title").fill("My own")
        page.get_by_role("button", name="Open the issue").click()
        expect(page.locator("h1")).to_have_text("My own #2")
        assert repo.threads[2].author == "stranger"
