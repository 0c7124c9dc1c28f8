import re
import socket
import time

import httpx
import pytest
from playwright.sync_api import expect

from core.errors import Problem
from tests.fake_model import FakeModel
from tests.webapp.cli.shell import Terminal, run
from tests.webapp.visitor import chromium, needs_chromium
from webapp.demo import tour
from webapp.demo.project import Project
from webapp.demo.server import serving

OWN_SETTINGS = {"DATABASE_URL": "nonsense", "BROKER_URL": "nonsense", "COUNTERSIGN_MODEL": "nonsense", "PORT": "x"}


def addresses(demo):
    demo.expect("Ctrl-C")
    return re.findall(r"http://127[\w.:/]+", demo.screen)


def listens(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", httpx.URL(url).port)) == 0


@needs_chromium
def test_the_visitor_presses_approve_and_takes_a_suggestion(tmp_path):
    with Terminal(tmp_path, "demo", env=OWN_SETTINGS) as demo:
        pull, overview, dashboard = addresses(demo)
        for shown in ("preset code-review", "specialists: api, tests", "held for a person: Comment", "would have"):
            assert shown in demo.screen
        with chromium(viewport={"width": 360, "height": 740}) as page:
            page.goto(pull)
            expect(page.locator(".notice")).to_contain_text("scripted")
            expect(page.locator("#changes")).to_contain_text("+def perimeter")
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            page.get_by_role("button", name="Approve", exact=True).click()
            expect(page.locator(".state")).to_have_text("Merged", timeout=60_000)

            page.goto(overview)
            page.get_by_role("main").get_by_role("link", name="My widget does not work").click()
            page.get_by_role("button", name="needs-repro").click()
            page.get_by_role("button", name="Comment").click()
            expect(page.get_by_text("Which steps lead to this?")).to_be_in_viewport(timeout=60_000)
        demo.expect("on your approval")
        demo.interrupt()
        assert (demo.status(), listens(dashboard)) == (0, False)
    assert list(tmp_path.glob("countersign-*")) == []


def test_an_own_model_plays_as_it_likes_triage_can_be_skipped_and_a_kill_leaves_no_server(tmp_path):
    offline = {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    with FakeModel(lambda *_: "Nothing to do.") as model:
        own = model.env() | {"COUNTERSIGN_MODEL_KEY": "own-key"}
        with Terminal(tmp_path, "demo", "--model", env=offline | own) as demo:
            *_, dashboard = addresses(demo)
            assert "spend your money" in demo.screen and "scripted" not in demo.screen
            assert demo.screen.count("made no write") == 2 and "could not be downloaded" in demo.screen
            assert listens(dashboard)
        assert {chat.headers["authorization"] for chat in model.chats} == {"Bearer own-key"}
    deadline = time.monotonic() + 30
    while listens(dashboard):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("env", "missing"), [({}, "COUNTERSIGN_MODEL"), ({"COUNTERSIGN_MODEL": "anthropic:any"}, "ANTHROPIC_API_KEY")]
)
def test_an_own_model_must_be_set_up(tmp_path, env, missing):
    result = run(tmp_path, "demo", "--model", env=env)
    assert result.exit_code == 1 and f"`{missing}` is not set" in result.output


def test_a_step_that_does_not_happen_fails_the_tour(hub, monkeypatch):
    monkeypatch.setattr(tour, "STEP_SECONDS", 0.1)
    project = Project(hub)
    hub.delivery_mode = "hold"  # one that failed would be fetched by the catch-up that follows a start
    with pytest.raises(Problem, match="should have labelled"), serving(hub, {}) as database:
        tour.Tour(project, database, is_scripted=True).label()
