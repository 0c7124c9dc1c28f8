"""`update the branch` on a pull request from a fork."""

import pytest

from tests.harness import replies


@pytest.fixture
def pull(hub, repo):
    """From the fork's own `main`, as many are."""
    pull = hub.stranger.open_pull(repo, "Fix", files={"a.py": "a = 1\n"}, branch="main", fork=True)
    pull.maintainer_can_modify = True
    hub.maintainer.push(repo, {"b.py": "b = 1\n"})
    return pull


def test_it_is_updated_once_approved(app, repo, pull):
    main = repo.branches["main"]
    app.ask(pull, "update the branch")
    assert "stranger:main" in repo.check_runs[0].summary
    app.ask(pull, "approve")
    assert "b.py" in repo.commits[pull.head_sha].files and repo.branches["main"] == main


def test_a_fork_that_allows_no_edits_is_refused_at_once(app, repo, pull):
    pull.maintainer_can_modify = False
    app.ask(pull, "update the branch")
    assert "Allow edits by maintainers" in replies(pull)[0] and not repo.check_runs


def test_if_github_refuses_the_reply_names_the_button(app, hub, repo, pull):
    app.ask(pull, "update the branch")
    hub.inject("error", "PUT", "*/update-branch", status=403, times=None)
    app.click(repo.check_runs[0])
    assert "Press **Update branch**" in replies(pull)[-1]
