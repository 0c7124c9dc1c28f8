import re
import shutil
import socket
import time

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from core.errors import Problem
from tests.webapp.cli.shell import Terminal
from webapp.demo import tour
from webapp.demo.server import serving

OWN_SETTINGS = {"DATABASE_URL": "nonsense", "BROKER_URL": "nonsense", "COUNTERSIGN_MODEL": "nonsense", "PORT": "x"}


def addresses(demo):
    demo.expect("Ctrl-C")
    return re.findall(r"http://127[\w.:/]+", demo.screen)


def listens(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", httpx.URL(url).port)) == 0


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on PATH")
def test_the_visitor_presses_approve(tmp_path):
    with Terminal(tmp_path, "demo", env=OWN_SETTINGS) as demo:
        pull, dashboard = addresses(demo)
        assert "as the maintainer would have" in demo.screen
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(pull)
            expect(page.locator(".state")).to_have_text("Open")
            page.get_by_role("button", name="Approve").click()
            expect(page.locator(".state")).to_have_text("Merged", timeout=60_000)
        demo.expect("on your approval")
        demo.interrupt()
        assert (demo.status(), listens(dashboard)) == (0, False)
    assert list(tmp_path.glob("countersign-*")) == []


def test_without_the_model_only_triage_is_skipped_and_a_kill_leaves_no_server(tmp_path):
    with Terminal(tmp_path, "demo", env={"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}) as demo:
        _, dashboard = addresses(demo)
        assert "merged exactly" in demo.screen and "could not be downloaded" in demo.screen
        assert listens(dashboard)
    deadline = time.monotonic() + 30
    while listens(dashboard):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_step_that_does_not_happen_fails_the_tour(hub, monkeypatch):
    monkeypatch.setattr(tour, "STEP_SECONDS", 0.1)
    played = tour.Tour(hub)
    hub.delivery_mode = "hold"  # one that failed would be fetched by the catch-up that follows a start
    with pytest.raises(Problem, match="should have labelled"), serving(hub):
        played.label()
