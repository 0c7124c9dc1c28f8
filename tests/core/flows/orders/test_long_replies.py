"""Anyone can comment under a standing order, at any length."""

import time

from tests.harness import replies


def test_a_long_reply_is_read_quickly(app, hub, repo, pull):
    hub.ci.check(pull, "tests", None)
    app.ask(pull, "merge when green")
    hub.stranger.comment(pull, f"/remind me {'-' * 40_000}.x")
    started = time.process_time()
    app.click(repo.check_runs[-1])
    assert time.process_time() - started < 4
    assert replies(pull) and not pull.merged
