"""A request whose first reads fail for good is still answered."""

import pytest

from tests.harness import replies


def ask_and_fail(app, person, issue):
    person.comment(issue, "@countersign label bug")
    app.settle(failures=True)


@pytest.mark.parametrize("path", ["*/labels", "*/contents*"])
@pytest.mark.parametrize("status", [301, 302, 304, 403, 451])
def test_the_maintainer_is_told_what_github_answered(app, hub, issue, path, status):
    hub.inject("error", "GET", path, times=None, status=status)
    ask_and_fail(app, hub.maintainer, issue)
    (reply,) = replies(issue)
    assert f"GitHub answered {status}" in reply
    assert "Correct the request" not in reply
    assert issue.labels == []


def test_a_stranger_still_gets_no_reply(app, hub, issue):
    hub.inject("error", "GET", "*/contents*", times=None, status=403)
    ask_and_fail(app, hub.stranger, issue)
    assert replies(issue) == []


def test_a_redirect_is_not_taken_for_a_role(app, hub, issue):
    hub.inject("error", "GET", "*/permission", times=None, status=302)
    ask_and_fail(app, hub.maintainer, issue)
    assert app.rows("SELECT kind FROM jobs WHERE state = 'failed'") == [("mention",)]
