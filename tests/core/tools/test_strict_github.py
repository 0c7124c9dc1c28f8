"""Merges, drafts and releases, where GitHub hides something from a narrow token or refuses it."""

import re

import pytest

from core.tools.builtin import releases
from sandbox import Rules
from tests.harness import replies

WORKFLOW = {".github/workflows/ci.yml": "on: push\n"}


@pytest.fixture
def propose(agent, model, repo):
    """Has the model make one call."""
    agent.configure(repo, "preset: maintainer")

    def propose(thread, tool, **arguments):
        model.script = [[(tool, arguments)], "That is all."]
        agent.ask(thread, "please see to this the way we discussed")

    return propose


def approve(app, repo):
    app.click(repo.check_runs[-1])


def said(thread):
    return "\n".join(replies(thread))


def test_a_squash_only_repository_is_squashed_into(app, repo, pull):
    repo.merge_methods = ["squash"]
    app.ask(pull, "merge")
    approve(app, repo)
    assert pull.merge_method == "squash"


def test_auto_merge_that_is_switched_off_is_not_proposed(propose, repo, pull):
    repo.allow_auto_merge = False
    repo.protected["main"] = Rules(reviews=1)
    propose(pull, "enable_pull_request_auto_merge")
    assert not repo.check_runs and "Auto-merge is off" in said(pull)


@pytest.mark.parametrize("change", [{"draft": False}, {"body": "New notes"}])
def test_a_draft_release_is_published_or_edited(agent, propose, hub, repo, issue, change):
    draft = hub.maintainer.release(repo, "v1.0.0", draft=True)
    propose(issue, "update_release", tag="v1.0.0", **change)
    approve(agent, repo)
    assert {name: getattr(draft, name) for name in change} == change


def test_a_draft_release_in_doubt_is_made_once(agent, propose, hub, repo, issue):
    propose(issue, "create_release", tag="v1.0.0", draft=True)
    hub.inject("error_after", "POST", "*/releases")
    approve(agent, repo)
    assert [release.draft for release in repo.releases] == [True]


def test_a_draft_release_whose_deletion_failed_is_not_called_deleted(agent, propose, hub, repo, issue):
    hub.maintainer.release(repo, "v1.0.0", draft=True)
    propose(issue, "delete_release", tag="v1.0.0")
    hub.inject("error", "DELETE", "*/releases/*")
    approve(agent, repo)
    assert not repo.releases


def test_no_read_tool_gets_the_token_that_can_push(propose, model, hub, repo, issue, monkeypatch):
    def prying(tool, context):
        return context.pusher.get("releases")

    monkeypatch.setattr(releases.ListReleases, "read", prying)
    hub.maintainer.release(repo, "v1.0.0", name="Unannounced", draft=True)
    propose(issue, "list_releases")
    listings = [call for call in hub.calls if call.path.endswith("/releases")]
    assert listings and all("write" not in call.permissions.values() for call in listings)
    assert "Unannounced" not in str(model.requests)


@pytest.mark.parametrize("draft", [True, False])
def test_draft_state_is_switched(agent, propose, repo, pull, draft):
    pull.draft = not draft
    propose(pull, "update_pull_request", draft=draft)
    approve(agent, repo)
    assert pull.draft == draft


def test_a_title_is_changed_without_the_permission_that_draft_state_needs(agent, propose, repo, pull):
    repo.installation.permissions["contents"] = "read"
    propose(pull, "update_pull_request", title="Better")
    approve(agent, repo)
    assert pull.title == "Better"


def test_a_merge_that_touches_workflows_warns_and_then_points_to_github(app, hub, repo):
    pull = hub.stranger.open_pull(repo, "Change CI", files=WORKFLOW, fork=True)
    app.ask(pull, "merge")
    assert ".github/workflows/ci.yml" in said(pull) and ".github/workflows/ci.yml" in repo.check_runs[0].summary
    approve(app, repo)
    assert "Do this one on GitHub" in replies(pull)[-1] and "archived" not in said(pull)


def test_a_branch_update_that_brings_in_workflows_does_likewise(agent, propose, hub, repo, pull):
    hub.maintainer.push(repo, WORKFLOW)
    propose(pull, "update_pull_request_branch")
    assert ".github/workflows/ci.yml" in repo.check_runs[0].summary
    approve(agent, repo)
    assert "Do this one on GitHub" in replies(pull)[-1]


@pytest.mark.parametrize("tool", ["create_release", "update_release"])
def test_a_release_with_other_workflows_does_likewise(agent, propose, hub, repo, issue, tool):
    hub.maintainer.push(repo, WORKFLOW, branch="old")
    if tool == "create_release":
        propose(issue, tool, tag="v1.0.0", target="old")
    else:
        hub.maintainer.release(repo, "v1.0.0", draft=True, target="old")
        propose(issue, tool, tag="v1.0.0", draft=False)
    assert ".github/workflows/ci.yml" in repo.check_runs[0].summary
    approve(agent, repo)
    assert "Do this one on GitHub" in replies(issue)[-1] and "installed" not in said(issue)


@pytest.mark.parametrize("conclusion", ["success", None])
def test_auto_merge_on_what_is_mergeable_offers_the_merge(agent, propose, hub, repo, pull, conclusion):
    hub.ci.check(pull, "test", conclusion)
    propose(pull, "enable_pull_request_auto_merge")
    assert "automatically" not in repo.check_runs[0].summary and "can be merged now" in said(pull)
    assert not pull.merged
    approve(agent, repo)
    assert pull.merged


@pytest.mark.parametrize("met", [False, True])
def test_auto_merge_whose_requirements_are_met_meanwhile_offers_the_merge(agent, propose, hub, repo, pull, met):
    repo.protected["main"] = Rules(checks=["test"])
    propose(pull, "enable_pull_request_auto_merge")
    if met:
        hub.ci.check(pull, "test")
    approve(agent, repo)
    assert (pull.auto_merge is None, "can be merged now" in said(pull), pull.merged) == (met, met, False)


@pytest.mark.parametrize("has_merge_async", [True, False])
@pytest.mark.parametrize("reviews", [0, 1])
def test_joining_a_merge_queue_is_reported_as_it_ends(app, hub, repo, pull, reviews, has_merge_async):
    hub.has_merge_async = has_merge_async
    repo.protected["main"] = Rules(reviews=reviews, merge_queue=True)
    app.ask(pull, "merge")
    approve(app, repo)
    assert pull.queued == (not reviews) == ("Not merged yet" in said(pull))
    assert ("approving review is required" in said(pull)) == bool(reviews)


def test_a_merge_request_whose_answer_was_lost_is_followed_to_its_end(app, hub, repo, pull):
    repo.protected["main"] = Rules(reviews=1, merge_queue=True)
    app.ask(pull, "merge")
    hub.inject("error_after", "PUT", "*/merge-async")
    hub.inject("error", "GET", "*/merge-async/*")
    approve(app, repo)
    assert "approving review is required" in said(pull) and "Not merged yet" not in said(pull)


def test_release_notes_list_pull_requests_in_the_newer_api_version(app, hub, repo, issue, pull):
    hub.maintainer.release(repo, "v1.0.0")
    hub.maintainer.merge(pull)
    app.settle()
    hub.ended_versions = {"2022-11-28"}
    app.ask(issue, "release v1.1.0")
    approve(app, repo)
    assert "Fix the crash" in repo.releases[-1].body


@pytest.mark.parametrize(("verb", "state"), [("approve", "approved"), ("reject", "rejected")])
def test_a_decision_whose_reaction_is_refused_is_reported(app, hub, pull, verb, state):
    app.ask(pull, "merge")
    hub.inject("error", "POST", "*/reactions", status=403, times=None)
    app.ask(pull, re.search(rf"{verb} \w+", said(pull))[0])
    assert pull.merged == (verb == "approve")
    assert state in replies(pull)[-1] and "Nothing was done" not in said(pull)
