"""A failed automation posts nothing, so the log has to say why."""

import pytest

from tests.fake_model import Failure
from tests.harness import replies
from tests.webapp.process import Serve, logged, until


@pytest.mark.parametrize(("words", "named"), [("close", "close_issue"), ("say what this is about", "MODEL_")])
def test_a_refused_write_and_a_failed_model_are_logged(hub, model, repo, tmp_path, words, named):
    config = f"exclude: [close_issue]\nautomations:\n- {{event: issues.opened, request: {words}}}\n"
    hub.maintainer.push(repo, {".github/countersign.yml": config})
    model.failure = Failure(401, "Wrong key")
    with Serve(tmp_path, hub.env() | model.env()) as server:
        hub.webhook_url = f"{server.up().url}/webhook"
        opened = hub.stranger.open_issue(repo, "It crashes", "On start.")
        [line] = until(lambda: logged(server, "automation_failed"), 30)
    assert named in line["cause"] and line["run"] and not replies(opened), line
