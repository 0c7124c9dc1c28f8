"""An address that does not lead to this server: before the App is made, and afterwards."""

import socket

import pytest
from playwright.sync_api import expect

from core.settings import load_settings, save_credentials
from tests.core.flows.test_catch_up import run_chores
from tests.webapp.cli.shell import countersign
from tests.webapp.process import Serve
from tests.webapp.visitor import chromium, needs_chromium
from webapp.setup import address


@pytest.fixture
def nowhere():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@needs_chromium
def test_told_first_then_not_live_then_moved(hub, repo, tmp_path, nowhere):
    with Serve(tmp_path, {"GITHUB_API_URL": hub.url}) as server, chromium() as page:
        page.goto(server.setup_link)
        page.get_by_label("Public address").fill(nowhere)
        page.get_by_label("Organization").first.fill("https://github.com/orgs/acme/repositories")
        page.click("#register")
        expect(page.get_by_role("alert")).to_contain_text("Nothing answers at")
        page.click("#anyway")
        expect(page.locator("h1")).to_contain_text("for acme")
        page.go_back()
        expect(page.get_by_label("Public address")).to_have_value(nowhere)

        for button in ("#register", "#anyway", "#create"):
            page.click(button)
        page.wait_for_url("**/setup/progress*")
        assert page.go_back().request.method == "GET"
        page.go_forward()
        for button in ("#choose", "#install"):
            page.click(button)
        expect(page.get_by_role("alert")).to_contain_text("GitHub could not deliver it")
        box = page.get_by_label("Wrong address?")
        box.fill(server.url)
        with page.expect_response("**/setup/progress*"):
            pass
        expect(box).to_be_focused()
        expect(page.locator("h1")).not_to_have_text("It is live")

        box.fill(nowhere)
        page.click("#move")
        expect(page.locator("#moving").get_by_role("alert")).to_contain_text("go on anyway")
        expect(page.locator("#choose")).to_have_text("Change its repositories")

        box.fill(server.url)
        page.click("#move")
        expect(page.get_by_role("status")).to_contain_text(f"{server.url}/login/callback")
        expect(page.locator("h1")).to_have_text("It is live", timeout=30_000)
    assert load_settings({"COUNTERSIGN_HOME": str(tmp_path / "home")}).countersign_url == server.url


def test_a_delivery_that_catch_up_fetched_has_not_arrived(app, hub, issue):
    run_chores(app)
    app.runtime.has_had_a_delivery = False
    hub.delivery_mode = "fail"
    hub.maintainer.comment(issue, "@countersign label bug")
    run_chores(app)
    assert issue.labels == ["bug"] and not app.runtime.has_had_a_delivery


def test_another_server_is_told_from_this_one(app, hub):
    mark = address.mark_of_app(app.runtime.settings)
    assert address.fault(app.url, mark) is None
    assert "not this server" in address.fault(hub.url, mark)
    assert "not this server" in address.fault(app.url, "Countersign, App 1")


def test_the_command_moves_the_app(app, hub, nowhere):
    home = app.runtime.settings.countersign_home
    save_credentials(home, {"COUNTERSIGN_URL": app.url})
    refused = countersign(app.env, "address", nowhere)
    assert refused.exit_code == 1 and "--anyway" in refused.output and hub.webhook_url == f"{app.url}/webhook"

    moved = countersign(app.env, "address", f"{nowhere}/webhook/", "--anyway")
    assert hub.webhook_url == f"{nowhere}/webhook" and f"{nowhere}/login/callback" in moved.output
    assert load_settings(app.env).countersign_url == nowhere
