import pytest

from core.commands import table
from core.domain.call import Call
from core.domain.orders import AfterMerge
from tests.core.flows.orders.time_travel import HOUR, later, standing
from tests.harness import replies


@pytest.fixture
def ordered(app, pull, monkeypatch):
    """Any command can wait for a merge. Here `triage` is made to."""
    after = AfterMerge(pull.number, Call("delete_branch", {"number": pull.number, "branch": None}), "Delete the branch")
    monkeypatch.setitem(table.COMMANDS, "triage", lambda run, number: [after])
    app.ask(pull, "triage")
    assert "**Standing order:** Delete the branch once #1 is merged" in replies(pull)[0]


def test_the_command_goes_to_the_gate_after_a_merge_that_no_webhook_told_of(app, hub, repo, pull, ordered):
    hub.writer.push(pull, {"more.py": "x = 1\n"})
    hub.delivery_mode = "hold"
    hub.maintainer.merge(pull)
    later(app, HOUR)
    hub.release_held()
    app.settle()
    [check] = repo.check_runs
    assert "fix" in repo.branches and not standing(app)
    app.click(check)
    assert "fix" not in repo.branches


def test_closing_unmerged_disarms_it(app, hub, repo, pull, ordered):
    hub.writer.close(pull)
    app.settle()
    assert "closed without being merged" in replies(pull)[1] and not repo.check_runs


def test_its_giver_must_still_have_the_role(app, hub, repo, pull, ordered):
    hub.maintainer.set_role(repo, "maintainer", "read")
    hub.writer.merge(pull)
    app.settle()
    assert "no longer has the write role" in replies(pull)[1] and not repo.check_runs


def test_an_unsure_command_is_still_unsure_after_the_merge(app, hub, repo, pull, monkeypatch):
    after = AfterMerge(pull.number, Call("add_labels", {"number": pull.number, "labels": ["bug"]}), "Label it")
    monkeypatch.setitem(table.COMMANDS, "triage", lambda run, number: [after])
    app.ask(pull, "triage if nobody objects")
    hub.maintainer.merge(pull)
    app.settle()
    assert not pull.labels and "may set a condition" in repo.check_runs[0].summary
