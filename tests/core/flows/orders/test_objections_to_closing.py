"""What a maintainer says while a timed closing stands."""

import pytest

from core.text.objections import goes_along_with_a_closing
from tests.core.flows.orders.time_travel import DAY, later
from tests.harness import replies


@pytest.mark.parametrize("words", ["This is a real bug, I have a patch.", "I have a patch.\n\n@countersign label bug"])
def test_words_that_might_object_keep_it_open(app, hub, issue, words):
    app.ask(issue, "close in 3 days")
    hub.triager.comment(issue, words)
    later(app, 4 * DAY)
    assert issue.state == "open"
    assert "`triager` has commented" in replies(issue)[-1] and "may be an objection" in replies(issue)[-1]


def test_courtesy_and_other_requests_do_not(app, hub, issue):
    app.ask(issue, "close in 3 days")
    hub.writer.comment(issue, "Thanks!")
    hub.maintainer.comment(issue, "@stranger any update?")
    hub.maintainer.comment(issue, "Does this still happen on the latest release?")
    app.ask(issue, "label bug", hub.writer)
    app.ask(issue, "remind me in 2 weeks")
    later(app, 4 * DAY)
    assert issue.state == "closed"


@pytest.mark.parametrize(
    ("words", "only_asks"),
    [
        ("Thanks! Could you attach the log?", True),
        ("@stranger which version is this?", True),
        ("Friendly ping @stranger", True),
        ("Still waiting for the logs.", True),
        ("I can't reproduce this either.", True),
        ("Thanks for the report! Please attach the full log.", True),
        ("Please run it with --verbose and paste the output.", True),
        ("We need a reproduction to look into this.", True),
        ("Have you tried clearing the cache?", True),
        ("What does `ls -la` show?", True),
        ("Please don't.", False),
        ("No, please leave this one.", False),
        ("This must be fixed before 2.0. Can you attach the log?", False),
        ("I can confirm this, it loses data. Which version are you on?", False),
        ("It loses data, can you attach the log?", False),
        ("Shouldn't we fix this?", False),
        ("Why close it?", False),
        ("Can you open a PR?", False),
        ("Any update? I want to fix this.", False),
        ("Makes sense to fix this.", False),
        ("Same on Windows.", False),
        ("Could you attach the log? I want to fix this.", False),
        ("Please share the log, we should fix this.", False),
        ("Das sollten wir beheben.", False),
        ("这个问题还在", False),
        ("👎", False),
        ("-1", False),
    ],
)
def test_a_request_for_details(words, only_asks):
    assert goes_along_with_a_closing(words) == only_asks
