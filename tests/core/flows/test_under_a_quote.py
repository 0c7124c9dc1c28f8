"""A mention with no blank line between it and the quote above."""

import pytest

from tests.harness import replies

UNDER_A_QUOTE = "> It crashes\r\n@countersign label bug"


def test_a_maintainer_is_told_and_nothing_is_done(app, hub, repo, issue):
    hub.maintainer.comment(issue, UNDER_A_QUOTE)
    app.settle()
    [reply] = replies(issue)
    assert "blank line" in reply and not issue.labels and not repo.check_runs


@pytest.mark.parametrize(
    ("login", "body"),
    [
        ("stranger", UNDER_A_QUOTE),
        ("maintainer", "> @countersign label bug\nNo, it is not one."),
        ("maintainer", "> How do I ask?\nWrite `@countersign label bug`."),
        ("maintainer", f"```\n{UNDER_A_QUOTE}\n```"),
    ],
)
def test_these_get_no_reply(app, hub, issue, login, body):
    hub.person(login).comment(issue, body)
    app.settle()
    assert not replies(issue) and not issue.labels
