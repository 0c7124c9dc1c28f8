"""Installations and repositories that change or go away."""

import pytest

from tests.harness import reactions

ENDINGS = {
    "uninstalled": lambda person, repo: person.uninstall(repo),
    "suspended": lambda person, repo: person.suspend(repo),
    "archived": lambda person, repo: person.archive(repo),
    "removed": lambda person, repo: person.transfer(repo, "other"),
}


@pytest.mark.parametrize("word", ENDINGS)
def test_waiting_work_is_cancelled_with_its_reason(app, hub, repo, pull, word):
    app.ask(pull, "merge")
    writes = len(hub.writes)
    ENDINGS[word](hub.maintainer, repo)
    app.settle()
    story = app.story()
    assert (story.run.state, story.approvals[0].state, len(hub.writes)) == ("cancelled", "cancelled", writes)
    assert word in story.approvals[0].reason


def test_after_a_suspension_an_old_button_is_dead_and_new_requests_work(app, hub, repo, pull):
    app.ask(pull, "merge")
    hub.maintainer.suspend(repo)
    hub.maintainer.unsuspend(repo)
    app.settle()
    app.click(repo.check_runs[0])
    app.ask(pull, "label bug")
    assert (pull.merged, pull.labels) == (False, ["bug"])


def test_other_repositories_are_left_alone(app, hub, repo, pull):
    app.ask(pull, "merge")
    hub.maintainer.archive(hub.add_repo("acme/old"))
    with hub.changing():  # GitHub sends this when "all repositories" becomes a selection
        nothing = {"repositories_added": [], "repositories_removed": [], "repository_selection": "selected"}
        hub.maintainer.emit_installation(repo.installation, "removed", "installation_repositories", nothing)
    app.settle()
    app.click(repo.check_runs[0])
    assert pull.merged


def test_a_request_that_an_uninstall_overtakes_ends_as_one_failed_job(app, hub, repo, issue):
    app.restart(working=False)
    hub.maintainer.comment(issue, "@countersign label bug")
    hub.maintainer.uninstall(repo)
    app.restart()
    app.settle(failures=True)
    [(error,)] = app.rows("SELECT error FROM jobs WHERE state = 'failed' AND kind IN ('mention', 'give_up')")
    assert error.startswith("NOT_INSTALLED") and hub.writes == []


@pytest.mark.parametrize("mode", ["send", "hold"])
def test_stored_work_follows_a_rename_even_before_its_webhook_comes(app, hub, repo, issue, pull, mode):
    app.ask(pull, "merge")
    app.restart(working=False)
    comment = hub.maintainer.comment(issue, "@countersign label bug")
    hub.maintainer.click(repo.check_runs[0], "approve")
    hub.delivery_mode = mode
    hub.maintainer.rename(repo, "gizmos")
    app.restart()
    app.settle()
    assert (issue.labels, reactions(comment), pull.merged) == (["bug"], ["+1"], True)
