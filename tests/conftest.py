import gc
import os
from collections import Counter
from contextlib import ExitStack
from functools import cache

import pytest
from hypothesis import settings

from core.github import app as github_app
from sandbox import Sandbox
from tests import specs
from tests.fake_model import FakeModel
from tests.harness import App

# GitHub's API descriptions are millions of objects, and at the usual thresholds collecting takes a fifth of the time.
gc.set_threshold(20_000, 50, 100)

# Every test's app has the same private key, and checking it takes a sixth of an app's start.
github_app.load_pem_private_key = cache(github_app.load_pem_private_key)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_terminal_summary(terminalreporter, config):
    """End by saying what was left out, and why."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    lines = [f"{count} skipped: {reason.removeprefix('Skipped: ')}" for reason, count in reasons.most_common()]
    if not specs.INSTALLED:
        lines.append("The tools' tests ran against the sandbox alone, with no check against GitHub's API descriptions.")
    if config.getoption("markexpr") == "not real_model":
        lines.append("Not run: the tests that need a real model. `pytest -m real_model` runs them.")
    if lines:
        terminalreporter.section("left out")
        terminalreporter.write_line("\n".join(lines))


def pytest_sessionfinish(session):
    """CI installs all that the tests need, so a skip there is a test that silently stopped running."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") == "true" and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nWith CI=true, a skipped test fails the run.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def hub():
    with Sandbox() as hub:
        yield hub


@pytest.fixture
def repo(hub):
    return hub.add_repo("acme/widgets")


@pytest.fixture
def issue(hub, repo):
    return hub.stranger.open_issue(repo, "It crashes", "On start.")


@pytest.fixture
def pull(hub, repo):
    return hub.writer.open_pull(repo, "Fix the crash", files={"src/fix.py": "fixed = True\n"}, branch="fix")


@pytest.fixture
def launch(hub, tmp_path):
    """Starts the app with the given settings, policy or pools."""
    with ExitStack() as stack:

        def launch(**options):
            app = App(hub, tmp_path / "home", **options)
            stack.callback(app.close)
            return app

        yield launch


@pytest.fixture
def app(launch):
    """With no model."""
    return launch()


@pytest.fixture
def model():
    with FakeModel() as model:
        yield model


@pytest.fixture
def agent(launch, model):
    """With the scripted model, judged over System One."""
    return launch(env=model.env() | model.evaluator_env())
