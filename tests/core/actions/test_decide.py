"""Approvals, by button and by comment."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import reactions, replies


@pytest.fixture
def check(app, repo, pull):
    app.ask(pull, "squash and merge")
    [check] = repo.check_runs
    return check


def merges(hub):
    return [call for call in hub.calls if call.path.endswith("/merge")]


def test_a_merge_waits_behind_a_neutral_check_run(app, pull, check):
    assert not pull.merged and app.story().run.state == "waiting"
    assert (check.head_sha, check.status, check.conclusion) == (pull.head_sha, "completed", "neutral")
    assert check.buttons == ["approve", "reject"]
    assert all(shown in check.summary for shown in (pull.head_sha, "`maintainer`", "hard to undo"))
    [reply] = replies(pull)
    assert f"/runs/{check.id}" in reply and f"`@countersign approve {check.external_id}`" in reply


def test_approve_merges_the_commit_that_was_shown(app, hub, pull, check):
    app.click(check, person=hub.writer)
    assert (pull.merged, pull.merge_method) == (True, "squash")
    assert merges(hub)[0].body["sha"] == check.head_sha
    assert (check.conclusion, check.buttons) == ("success", [])
    [reply] = replies(pull)
    assert "Done" in reply and "Approved by `writer`" in reply
    assert app.story().run.state == "done"


def test_reject_does_nothing(app, pull, check):
    app.click(check, "reject")
    app.click(check, "approve")
    assert not pull.merged and (check.conclusion, check.buttons) == ("neutral", [])
    assert "Rejected by `maintainer`" in replies(pull)[0]


@pytest.mark.parametrize(("verb", "merged"), [("approve", True), ("Reject", False)])
def test_by_comment(app, pull, check, verb, merged):
    comment = app.ask(pull, f"{verb} `{check.external_id.upper()}`")
    assert pull.merged is merged and check.buttons == []
    assert reactions(comment) == ["+1"] and len(replies(pull)) == 1


def test_an_id_means_nothing_in_another_repository(app, hub, pull, check):
    elsewhere = hub.stranger.open_issue(hub.add_repo("acme/other"), "Hello")
    app.ask(elsewhere, f"approve {check.external_id}")
    assert not pull.merged and "no approval" in replies(elsewhere)[0]


def test_an_issue_is_carried_by_the_default_branch_which_may_move(app, hub, repo, issue):
    original = hub.stranger.open_issue(repo, "The original")
    app.configure(repo, "require_approval: {close_issue: true}")
    app.ask(issue, f"close as duplicate of #{original.number}")
    [check] = repo.check_runs
    assert check.head_sha == repo.branches["main"]
    hub.writer.push(repo, {"NEWS": "moved"})
    app.click(check)
    assert (issue.state, issue.state_reason) == ("closed", "duplicate")
    assert issue.duplicate_of in (original.number, original.id, original)


def test_a_forks_pull_request(app, hub, repo):
    pull = hub.stranger.open_pull(repo, "From a fork", files={"a.txt": "a"}, fork=True)
    app.ask(pull, "merge")
    app.click(repo.check_runs[0])
    assert pull.merged


@pytest.mark.parametrize("why", ["empty", "refused", "off"])
def test_without_a_check_run_the_reply_shows_the_action(app, hub, why):
    repo = hub.add_repo("acme/bare", files={} if why == "empty" else None)
    if why == "refused":
        hub.inject("error", "POST", "*/check-runs", status=403, times=None)
    if why == "off":
        app.configure(repo, "check_runs: false")
    issue = hub.stranger.open_issue(repo, "Hello")
    app.ask(issue, "close\n\nOnly if nobody minds.")
    [reply], [approval] = replies(issue), app.story().approvals
    assert repo.check_runs == [] and "### Close #1" in reply
    app.ask(issue, f"approve {approval.id}")
    assert issue.state == "closed"


def test_one_approval_covers_a_batch_in_order(app, repo, pull):
    app.ask(pull, "label bug, merge and delete the branch")
    [check] = repo.check_runs
    assert pull.labels == ["bug"]
    app.click(check)
    assert pull.merged and "fix" not in repo.branches


def test_a_batch_stops_at_its_first_failure_which_notifies(app, hub, repo, pull):
    app.ask(pull, "merge and delete the branch")
    hub.inject("error", "PUT", "*/merge", status=405)
    app.click(repo.check_runs[0])
    assert not pull.merged and "fix" in repo.branches
    assert repo.check_runs[0].conclusion == "neutral"
    receipt, failure = replies(pull)
    assert "SKIPPED" in receipt and "did not go through" in failure and "NOT_ALLOWED" in failure


@pytest.mark.parametrize("role", [None, "read", "triage"])
def test_write_access_is_checked_at_the_click(app, hub, repo, pull, check, role):
    hub.maintainer.set_role(repo, "writer", role)
    app.click(check, person=hub.writer)
    assert not pull.merged and check.buttons == ["approve", "reject"]
    assert len(replies(pull)) == (2 if role == "triage" else 1)
    app.click(check)
    assert pull.merged


def test_a_triager_cannot_approve_by_comment(app, hub, pull, check):
    app.ask(pull, f"approve {check.external_id}", hub.triager)
    assert not pull.merged and "needs write access" in replies(pull)[1]


def test_approvers_others(app, hub, repo, pull, check):
    app.configure(repo, "approvers: others")
    app.click(check)
    assert not pull.merged and "requester cannot approve" in replies(pull)[1]
    app.click(check, person=hub.writer)
    assert pull.merged


@pytest.mark.parametrize("config", ["dry_run: true", "nonsense: ["])
def test_a_config_that_stops_writes_stops_approvals(app, repo, pull, check, config):
    app.configure(repo, config)
    app.click(check)
    assert not pull.merged and check.buttons == ["approve", "reject"]


@pytest.mark.parametrize("change", ["head", "base", "checks"])
def test_its_own_preconditions_void_it(app, hub, repo, pull, check, change):
    if change == "head":
        hub.writer.push(pull, {"src/fix.py": "evil = True\n"})
    elif change == "base":
        hub.writer.push(repo, {"x": "x"}, branch="stable")
        hub.writer.edit(pull, base="stable")
    else:
        hub.ci.check(pull, "tests", "failure")
    app.click(check)
    assert merges(hub) == [] and check.buttons == []
    assert "APPROVAL_VOID" in replies(pull)[1]


def test_a_push_after_the_last_check_is_stopped_by_the_pinned_commit(app, hub, pull, check):
    hub.inject("secondary_limit", "PUT", "*/merge", seconds=1)
    hub.maintainer.click(check, "approve")
    hub.wait_for(lambda: merges(hub))
    hub.writer.push(pull, {"src/fix.py": "evil = True\n"})
    app.settle()
    assert not pull.merged and "did not go through" in replies(pull)[1]


def test_a_409_is_reported(app, hub, pull, check):
    hub.inject("error", "PUT", "*/merge", status=409)
    app.click(check)
    assert len(merges(hub)) == 1 and "CONFLICT" in replies(pull)[1]


def test_it_expires_at_a_late_click(app, pull, check):
    app.sql("UPDATE approvals SET created_at = created_at - 72.01 * 3600")
    app.click(check)
    assert not pull.merged and "expired" in replies(pull)[0] and check.buttons == []


def test_it_expires_by_itself(app, hub, pull, check):
    app.sql("UPDATE approvals SET created_at = created_at - 72.01 * 3600")
    app.restart()
    hub.wait_for(lambda: "expired" in replies(pull)[0])
    assert check.buttons == []


def test_it_works_after_a_restart_and_with_tokens_long_dead(app, hub, pull, check):
    app.sql("UPDATE approvals SET created_at = created_at - 71 * 3600")
    app.restart()
    app.ask(pull, "status")
    hub.expire_tokens()
    app.click(check)
    assert pull.merged and check.external_id in replies(pull)[1]


def test_racing_clicks_give_one_decision(app, hub, pull, check):
    hub.latency = 0.01
    with ThreadPoolExecutor(8) as clicks:
        list(clicks.map(lambda button: hub.writer.click(check, button), ["approve", "reject"] * 4))
    app.settle()
    [approval] = app.story().approvals
    assert len(merges(hub)) == pull.merged == (approval.state == "approved")
    assert len(replies(pull)) == 1 and approval.state in replies(pull)[0].lower()


def test_a_late_approval_by_comment_is_told_so(app, hub, pull, check):
    app.click(check)
    app.ask(pull, f"approve {check.external_id}")
    assert len(merges(hub)) == 1 and "already approved" in replies(pull)[1]


def test_each_proposal_has_its_own_check_run_and_reply(app, hub, repo, pull, check):
    app.click(check, "reject")
    app.ask(pull, "squash and merge")
    assert len({each.name for each in repo.check_runs}) == 2
    app.click(repo.check_runs[1])
    first, second = replies(pull)
    assert "Rejected" in first and "Done" in second


def test_a_protected_label_waits(app, hub, repo, pull):
    hub.maintainer.create_label(repo, "🚀 Auto-Merge")
    app.ask(pull, "label auto-merge")
    assert pull.labels == [] and "drive automation" in repo.check_runs[0].summary


def test_cancel_stops_the_requesters_own_waiting_work(app, hub, repo, pull):
    app.configure(repo, "require_approval: {close_issue: true}")
    app.ask(pull, "label bug and merge")
    app.ask(pull, "close", hub.writer)
    mine, theirs = repo.check_runs
    app.ask(pull, "cancel")
    app.click(mine)
    assert not pull.merged and (mine.buttons, theirs.buttons) == ([], ["approve", "reject"])
    assert "Done:** Add the label `bug`" in replies(pull)[2] and "Cancelled:** Merge" in replies(pull)[2]
