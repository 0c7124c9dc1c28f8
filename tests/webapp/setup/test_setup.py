import html
import json
import re

import httpx
import pytest
from playwright.sync_api import expect

from core.errors import Problem
from core.flows.intake import RELEVANT
from core.settings import Settings, load_settings
from core.store import key_values
from tests.webapp.process import Serve, until
from tests.webapp.visitor import chromium, needs_chromium
from webapp.app import create_app
from webapp.setup import form, manifest, registration


@needs_chromium
def test_from_nothing_to_a_first_command_with_no_restart(hub, repo, issue, tmp_path):
    with Serve(tmp_path, {"GITHUB_API_URL": hub.url}) as server, chromium() as page:
        page.goto(server.setup_link)
        page.get_by_label("Public address").fill(f" {server.url}/ ")
        page.get_by_label("Organization").first.fill("acme")
        for button in ("#register", "#create", "#choose", "#install"):
            page.click(button)
        expect(page.locator("main")).to_contain_text("The first delivery has arrived", timeout=30_000)
        hub.maintainer.comment(issue, "@countersign-acme label bug")
        until(lambda: issue.labels == ["bug"])
        for step in ("text=Open the dashboard", "#sign-in", "#writer"):
            page.click(step)
        expect(page.locator("#runs")).to_contain_text("label bug")
        closed = httpx.get(server.setup_link)
        assert closed.status_code == 404 and "has its App already" in closed.text
        assert hub.app.webhook_secret not in server.log.read_text()
    home = tmp_path / "home"
    assert (home / "credentials.env").stat().st_mode & 0o777 == 0o600
    assert load_settings({"COUNTERSIGN_HOME": str(home)}).private_key == hub.env()["GITHUB_PRIVATE_KEY"]


def register(client, runtime, **answers):
    """Returns where GitHub sends the browser back to."""
    page = client.post(f"/setup?token={runtime.setup_token}", data={"address": "http://localhost", **answers}).text
    action, document = (html.unescape(re.search(f'{name}="(.*?)"', page)[1]) for name in ("action", "value"))
    assert json.loads(document)["public"] is False
    return httpx.post(action, data={"manifest": document, "confirmed": "create"}).headers["Location"]


def test_without_the_token_or_the_state_it_does_nothing(runtime):
    client = create_app(runtime).test_client()
    back = register(client, runtime)
    for answer in (client.get("/setup"), client.post("/setup?token=é"), client.get(re.sub("state=", "state=x", back))):
        assert answer.status_code == 404
    assert [client.get(path).status_code for path in ("/healthz", "/readyz", "/runs")] == [200, 503, 503]
    home = client.get("/", follow_redirects=True).text
    assert runtime.setup_token not in home and runtime.services is None
    assert "Not set up yet" in home and "Go to the runs" not in home


def test_a_restart_during_set_up_is_told_how_to_go_on(runtime):
    back = register(create_app(runtime).test_client(), runtime)
    assert "delete it there" in create_app(runtime).test_client().get(back).text
    client = create_app(runtime).test_client()
    progress = client.get(register(client, runtime, name="second")).location
    assert "/installations/new" in create_app(runtime).test_client().get(progress).text


def test_a_cluster_is_not_called_live_until_it_has_a_worker(runtime, monkeypatch):
    client = create_app(runtime).test_client()
    progress = client.get(register(client, runtime)).location
    runtime.has_had_a_delivery = True
    runtime.services.settings = runtime.services.settings.model_copy(update={"broker_url": "redis://127.0.0.1"})
    for workers in (0, 1):
        monkeypatch.setattr(key_values, "live_workers", lambda _, count=workers: count)
        page = client.get(progress).text
        assert ("It is live" in page, "countersign worker" in page) == (bool(workers), not workers)


def test_a_triage_app_shown_once_after_github_failed_once(runtime, hub, tmp_path):
    client = create_app(runtime).test_client()
    back = register(client, runtime, permissions="triage", keep="show")
    assert (hub.app.permissions["contents"], "actions" in hub.app.permissions) == ("read", False)
    hub.inject("error", "POST", "/app-manifests/*")
    failed = client.get(back)
    assert failed.status_code == 503 and "Try again" in failed.text and "Go to the runs" not in failed.text
    shown = client.get(back)
    values = dict(re.findall(r"^([A-Z_]+)=(.*)$", html.unescape(shown.text), re.M))
    settings = load_settings(values | {"COUNTERSIGN_HOME": str(tmp_path)})
    assert settings.private_key == hub.env()["GITHUB_PRIVATE_KEY"] and shown.headers["Cache-Control"] == "no-store"
    assert not (tmp_path / "credentials.env").exists()
    again = client.get(back, follow_redirects=True).text
    assert "Install on repositories" in again and hub.app.webhook_secret not in again
    assert "If you did not copy them" in again
    assert client.get("/readyz").status_code == 200


def test_credentials_that_cannot_be_stored_are_shown(runtime, hub, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(registration, "save_credentials", full)
    client = create_app(runtime).test_client()
    page = client.get(register(client, runtime)).text
    assert "No space left" in page and f"GITHUB_WEBHOOK_SECRET={hub.app.webhook_secret}" in page


def test_one_failure_after_the_registration_is_not_felt(runtime, hub, monkeypatch):
    monkeypatch.setattr(registration, "PAUSES", (0, 0))
    client = create_app(runtime).test_client()
    back = register(client, runtime)
    hub.inject("error", "GET", "/app")
    assert "Nearly there" in client.get(back, follow_redirects=True).text


def test_a_longer_outage_leaves_a_way_on(runtime, hub, monkeypatch):
    monkeypatch.setattr(registration, "PAUSES", (0, 0))
    client = create_app(runtime).test_client()
    back = register(client, runtime)
    hub.inject("error", "GET", "/app", times=3)
    page = client.get(back).text
    assert "could not start" in page and "/installations/new" in page and "Try again" in page
    assert "GitHub answered 502. That usually passes" in page and "GITHUB_API_URL" not in page
    assert "Nearly there" in client.get(back, follow_redirects=True).text


def test_credentials_that_were_lost_on_the_way_are_explained(runtime, hub):
    client = create_app(runtime).test_client()
    back = register(client, runtime, organization="acme")
    hub.inject("error_after", "POST", "/app-manifests/*")
    client.get(back)
    page = client.get(back).text
    assert "/organizations/acme/settings/apps" in page and f"/setup?token={runtime.setup_token}" in page


@pytest.mark.parametrize(
    "typed",
    [
        *("acme", " @acme ", "acme/widgets", "acme/", "github.com/acme", "https://github.com/acme/widgets/issues/1"),
        *("https://github.com/orgs/acme/repositories", "https://github.com/organizations/acme/settings/apps"),
        *("https://git.example.com/acme?tab=repositories", "git@github.com:acme/widgets.git", "orgs/acme"),
    ],
)
def test_the_organization_as_people_paste_it(typed):
    assert form.read({"address": "bot.example.com", "organization": typed}, Settings()).organization == "acme"


@pytest.mark.parametrize(("organization", "level"), [(True, "read"), (False, None)])
def test_an_organizations_app_can_find_its_teams(organization, level):
    built = manifest.build("app", "https://bot.example.com", "https://bot.example.com", False, organization)
    assert built["default_permissions"].get("members") == level


def test_the_manifest_covers_every_event_that_needs_a_subscription():
    granted = manifest.permissions(triage_only=False)
    unasked = {"installation", "installation_repositories"}
    assert set(manifest.events(granted)) == {name for name, _ in RELEVANT} - unasked | {"status"}
    assert granted["checks"] == granted["contents"] == "write" and not granted.keys() & {"workflows", "administration"}


@pytest.mark.parametrize(
    ("answers", "registration", "api"),
    [
        ({}, "https://github.com/settings/apps/new", "https://api.github.com"),
        (
            {"organization": " https://github.com/Acme/ ", "server": "GitHub.com"},
            "https://github.com/organizations/Acme/settings/apps/new",
            "https://api.github.com",
        ),
        ({"server": "git.example.com/"}, "https://git.example.com/settings/apps/new", "https://git.example.com/api/v3"),
        ({"server": "acme.ghe.com"}, "https://acme.ghe.com/settings/apps/new", "https://api.acme.ghe.com"),
    ],
)
def test_where_the_app_is_registered(answers, registration, api):
    choices = form.read({"address": "Bot.example.com/webhook", **answers}, Settings())
    assert (choices.registration_url, choices.settings.github_api_url) == (registration, api)
    assert choices.settings.countersign_url == "https://bot.example.com"


@pytest.mark.parametrize(
    "answers",
    [{"address": each} for each in ("", "http://localhost:3000", "ftp://a.example.com", "a.example.com/bot")]
    + [{"organization": each} for each in ("a b?", "https://github.com/", "github.com/settings/apps", "/")]
    + [{"name": "n" * 35}],
)
def test_bad_answers_are_refused(answers):
    with pytest.raises(Problem):
        form.read({"address": "bot.example.com", **answers}, Settings())
