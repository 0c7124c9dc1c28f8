"""What else keeps a timed closing from happening, and a backport from being dropped in silence."""

from tests.core.flows.orders.time_travel import DAY, later
from tests.harness import replies

CLOSING = "close in 14 days unless the author replies"


def test_deleting_the_order_disarms_a_closing(app, hub, issue):
    hub.maintainer.delete_comment(app.ask(issue, CLOSING))
    later(app, 15 * DAY)
    assert issue.state == "open" and "The request has been deleted" in replies(issue)[-1]


def test_a_pull_request_that_fixes_it_is_as_good_as_a_reply(app, hub, repo, issue):
    app.ask(issue, CLOSING)
    hub.stranger.open_pull(repo, "Mend the crash", body="Fixes #1", fork=True)
    later(app, 15 * DAY)
    assert issue.state == "open" and "An open pull request fixes #1" in replies(issue)[-1]


def test_a_backport_label_whose_version_has_no_branch_is_pointed_out(app, hub, repo, pull):
    app.configure(repo, "automations: [{event: pull_request.merged, if: {label: backport *}, request: backport}]")
    hub.maintainer.push(repo, {"version": "3.0"}, "release/3.0")
    hub.maintainer.label(pull, "backport 3.0", "backport needed")
    hub.maintainer.merge(pull)
    app.settle()
    [reply] = replies(pull)
    assert "There is no branch `3.0`. Did you mean `release/3.0`?" in reply and "needed" not in reply
