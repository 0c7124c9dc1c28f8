"""A write arrives, its answer is lost, and a person reverses it before it is read back."""

import pytest

from core.actions import execute
from tests.harness import replies

CASES = {
    "label question": ("POST", "*/labels", lambda person, issue: person.unlabel(issue, "question")),
    "unlabel bug": ("DELETE", "*/labels/*", lambda person, issue: person.label(issue, "bug")),
    "assign @writer": ("POST", "*/assignees", lambda person, issue: person.unassign(issue, "writer")),
    "close": ("PATCH", "*/issues/1", lambda person, issue: person.reopen(issue)),
    "retitle A crash": ("PATCH", "*/issues/1", lambda person, issue: person.edit(issue, title="It crashes")),
    "lock": ("PUT", "*/lock", lambda person, issue: person.unlock(issue)),
}


def state_of(issue):
    return list(issue.labels), list(issue.assignees), issue.state, issue.title, issue.locked


@pytest.mark.parametrize("request_text", CASES)
def test_it_is_not_made_again(app, hub, issue, monkeypatch, request_text):
    method, path, reverse = CASES[request_text]
    hub.maintainer.label(issue, "bug")
    before = state_of(issue)
    read_back = execute.read_back
    to_do = [reverse]

    def after_the_person(*arguments):
        if to_do:
            to_do.pop()(hub.writer, issue)
        return read_back(*arguments)

    monkeypatch.setattr(execute, "read_back", after_the_person)
    hub.inject("error_after", method, path)
    app.ask(issue, request_text)
    assert not to_do and state_of(issue) == before and "their change stands" in replies(issue)[0]


def test_an_earlier_requests_event_is_not_taken_for_it(app, hub, issue):
    app.ask(issue, "label bug")
    hub.writer.unlabel(issue, "bug")
    for event in issue.events:
        event.created_at -= 5
    hub.inject("error", "POST", "*/labels")
    app.ask(issue, "label bug")
    assert issue.labels == ["bug"]
