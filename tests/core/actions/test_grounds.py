"""An approval hides nothing, and does not outlive what it rested on."""

import pytest

from core.store import run_state
from sandbox import Rules
from tests.harness import reactions, replies
from tests.webapp.cli.shell import countersign

OBJECTIONS = {
    "`writer` has requested changes": lambda hub, pull: hub.writer.review(pull, "No", "CHANGES_REQUESTED"),
    "Checks have failed: `test`": lambda hub, pull: hub.ci.check(pull, "test", "failure"),
    "Checks are still running: `cla`": lambda hub, pull: hub.ci.status(pull, "cla", "pending"),
    "as blocked": lambda hub, pull: pull.repo.protected.update(main=Rules(reviews=1)),
}


@pytest.fixture
def fork(hub, repo):
    return hub.stranger.open_pull(repo, "From a fork", files={"a.txt": "a"}, fork=True)


def told(thread):
    return "\n".join(replies(thread))


@pytest.mark.parametrize("words", OBJECTIONS)
def test_an_objection_stands_first_in_the_check_run_and_the_reply(app, hub, repo, fork, words):
    OBJECTIONS[words](hub, fork)
    app.ask(fork, "merge")
    for text in (repo.check_runs[-1].summary, replies(fork)[0]):
        assert text.startswith("⚠️") and text.index(words) < text.index("Merge #1")
    app.ask(fork, "status")
    assert words in replies(fork)[1]


@pytest.mark.parametrize("words", OBJECTIONS)
def test_an_objection_that_arrives_voids_the_merge(app, hub, repo, fork, words):
    app.ask(fork, "merge")
    [check] = repo.check_runs
    assert "⚠️" not in check.summary + told(fork)
    OBJECTIONS[words](hub, fork)
    app.click(check)
    assert not fork.merged and app.story().approvals[0].state == "void"
    assert words in replies(fork)[1] and words in check.summary


@pytest.mark.parametrize("then", ["stands", "withdrawn"])
def test_an_objection_that_was_shown_can_be_overruled(app, hub, repo, fork, then):
    hub.writer.review(fork, "No", "CHANGES_REQUESTED")
    hub.ci.status(fork, "cla", "failure")
    app.ask(fork, "merge")
    if then == "withdrawn":
        hub.writer.review(fork, "Yes", "APPROVED")
        hub.ci.status(fork, "cla", "pending")
    app.click(repo.check_runs[0])
    assert fork.merged


def test_only_a_writers_review_counts(app, hub, repo, pull):
    hub.maintainer.review(pull, state="APPROVED")
    hub.stranger.review(pull, state="APPROVED")
    hub.person("helper[bot]").review(pull, state="APPROVED")
    app.ask(pull, "merge")
    [check] = repo.check_runs
    assert "Approving reviews: `maintainer`." in check.summary
    assert "without write access: `stranger` approved, `helper[bot]` approved." in check.summary
    hub.triager.review(pull, "No", "CHANGES_REQUESTED")
    app.click(check)
    assert pull.merged


def test_a_dismissed_approval_voids_the_merge(app, hub, repo, pull):
    review = hub.maintainer.review(pull, state="APPROVED")
    app.ask(pull, "merge")
    review.state = "DISMISSED"
    app.click(repo.check_runs[0])
    assert not pull.merged


@pytest.mark.parametrize("label", ["hold", "do-not-merge/hold", "Do Not Merge", "DNM", "⏸ on hold", "WIP", "S-blocked"])
def test_a_blocking_label_refuses_a_merge(app, hub, repo, pull, label):
    hub.maintainer.label(pull, label)
    app.ask(pull, "merge")
    assert repo.check_runs == [] and "Refused" in told(pull) and f"`{label}`" in told(pull)


def test_a_hold_goes_on_at_once_voids_a_waiting_merge_and_asks_to_come_off(app, hub, repo, pull):
    hub.maintainer.create_label(repo, "hold")
    app.ask(pull, "merge")
    app.ask(pull, "/hold", hub.triager)
    assert pull.labels == ["hold"]
    app.click(repo.check_runs[0])
    assert not pull.merged and "blocked by the label `hold`" in replies(pull)[1]
    app.ask(pull, "/unhold")
    assert pull.labels == ["hold"]
    app.click(repo.check_runs[1])
    assert pull.labels == []


def test_a_hold_that_the_config_protects_asks_and_blocks_a_merge_in_its_own_batch(app, hub, repo, pull):
    hub.maintainer.create_label(repo, "hold")
    app.configure(repo, "protected_labels: [hold]")
    app.ask(pull, "label hold and merge")
    assert pull.labels == []
    app.click(repo.check_runs[0])
    assert pull.labels == ["hold"] and not pull.merged


@pytest.mark.parametrize("label", ["merge-when-ready", "ready to merge", "ship it", "automerge-squash", "🚀 Merge me"])
def test_the_usual_merge_labels_wait(app, hub, repo, pull, label):
    hub.maintainer.create_label(repo, label)
    app.ask(pull, f'label "{label}"', hub.triager)
    assert pull.labels == [] and len(repo.check_runs) == 1


@pytest.mark.parametrize("asked_on", ["fork", "issue"])
def test_a_label_is_not_put_on_a_head_that_nobody_saw(app, hub, repo, fork, issue, asked_on):
    hub.maintainer.create_label(repo, "ok-to-test")
    app.ask(fork if asked_on == "fork" else issue, f"label #{fork.number} ok-to-test")
    [check] = repo.check_runs
    assert fork.head_sha in check.summary
    hub.stranger.push(fork, {"a.txt": "evil"})
    app.click(check)
    assert fork.labels == [] and app.story().approvals[0].state == "void"


def close_and_reopen(hub, issue):
    hub.writer.close(issue)
    hub.writer.reopen(issue)


def give_a_milestone(hub, issue):
    issue.repo.milestones.append("v2")
    issue.milestone = 1


@pytest.mark.parametrize(
    "change",
    [
        close_and_reopen,
        give_a_milestone,
        lambda hub, issue: hub.stranger.edit(issue, body="Here is how to reproduce it."),
        lambda hub, issue: hub.writer.label(issue, "lifecycle/frozen"),
        lambda hub, issue: hub.writer.label(issue, "on hold"),
        lambda hub, issue: hub.maintainer.comment(issue, "keep this open"),
        lambda hub, issue: hub.maintainer.comment(issue, "@countersign keep this open"),
    ],
)
def test_a_closing_whose_grounds_changed_is_left_out_of_its_batch(app, hub, repo, issue, change):
    other = hub.stranger.open_issue(repo, "Another")
    app.configure(repo, "require_approval: {close_issue: true}")
    app.ask(other, "close #1 and close #2")
    [check] = repo.check_runs
    change(hub, issue)
    app.click(check)
    assert (issue.state, other.state) == ("open", "closed")
    for text in (check.summary, replies(other)[0]):
        assert "Left out:** Close #1" in text and "Done:** Close #2" in text
    assert "only in part" in replies(other)[1] and "done in part" in check.title


def test_a_closing_goes_through_other_business(app, hub, repo, issue):
    hub.maintainer.create_label(repo, "security")
    app.configure(repo, "require_approval: {close_issue: true}")
    app.ask(issue, "label security and close")
    [check] = repo.check_runs
    assert "`security` speaks for keeping" in check.summary
    app.ask(issue, "label bug")
    hub.stranger.comment(issue, "Thanks!")
    app.ask(issue, f"approve {check.external_id}")
    assert issue.state == "closed"


def test_a_closing_does_not_overwrite_the_reason_of_one_made_meanwhile(app, hub, repo, issue):
    app.configure(repo, "require_approval: {close_issue: true}")
    app.ask(issue, "close as not planned")
    hub.writer.close(issue, "completed")
    app.click(repo.check_runs[0])
    assert issue.state_reason == "completed" and "#1 is closed as completed" in told(issue)


def test_a_pull_request_that_stays_open_keeps_its_branch(app, hub, repo, pull):
    app.configure(repo, "require_approval: {close_issue: true}")
    app.ask(pull, "close and delete the branch")
    hub.maintainer.comment(pull, "On second thought, keep it.")
    app.click(repo.check_runs[0])
    assert pull.state == "open" and "fix" in repo.branches


@pytest.mark.parametrize("config", ["exclude: [merge_pull_request]", "blocking_labels: [bug]", "respond_to: admin"])
def test_the_config_at_the_click_applies(app, hub, repo, pull, config):
    hub.maintainer.label(pull, "bug")
    app.ask(pull, "merge", hub.writer)
    app.configure(repo, config)
    app.click(repo.check_runs[0])
    assert not pull.merged and app.story().approvals[0].state == "void"


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_branch_stays_while_a_pull_request_is_based_on_it(app, hub, repo, pull, when):
    if when == "after":
        app.ask(pull, "merge and delete the branch")
    stacked = hub.writer.open_pull(repo, "The next step", base="fix")
    if when == "before":
        app.ask(pull, "merge and delete the branch")
    app.click(repo.check_runs[0])
    assert stacked.state == "open" and "fix" in repo.branches
    assert pull.merged == (when == "before")
    assert "it is the base of #2" in told(pull)


def test_the_branch_goes_when_someone_else_has_merged_meanwhile(app, hub, repo, pull):
    app.ask(pull, "merge and delete the branch")
    hub.writer.merge(pull)
    app.click(repo.check_runs[0])
    assert "fix" not in repo.branches and "#1 is already merged" in told(pull)


@pytest.mark.parametrize(
    "config", ["require_approval: true", "require_approval: {close_issue: auto, update_issue: auto}"]
)
def test_what_is_so_already_is_not_reported_as_done(app, hub, repo, issue, pull, config):
    app.configure(repo, config)
    closed = hub.stranger.open_issue(repo, "Closed")
    hub.maintainer.close(closed, "not_planned")
    hub.maintainer.merge(pull)
    hub.maintainer.label(issue, "bug")
    hub.maintainer.assign(issue, "writer")
    requests = [
        (pull, "close", "#2 is already merged"),
        (pull, "merge", "#2 is already merged"),
        (closed, "close", "#3 is already closed as not planned"),
        (issue, "close #3", "#3 is already closed as not planned"),
        (issue, "reopen", "#1 is already open"),
        (issue, "unassign @stranger", "#1 is not assigned to `stranger`"),
        (issue, "assign @writer", "#1 is already assigned to `writer`"),
        (issue, "label bug", "#1 already has `bug`"),
        (issue, "unlabel question", "#1 does not have `question`"),
    ]
    for thread, request, answer in requests:
        comment = app.ask(thread, request)
        assert f"Already so:** {answer}" in replies(thread)[-1] and reactions(comment) == [], request
    assert repo.check_runs == [] and closed.state_reason == "not_planned"


def test_an_outdated_payload_does_not_call_a_write_off(app, hub, issue):
    hub.maintainer.label(issue, "bug")
    app.restart(working=False)
    hub.maintainer.comment(issue, "@countersign label bug")
    hub.maintainer.unlabel(issue, "bug")
    app.restart()
    app.settle()
    assert issue.labels == ["bug"]


def test_a_click_on_what_a_restore_cancelled_says_so(app, hub, repo, pull):
    app.ask(pull, "merge")
    [check] = repo.check_runs
    reason = "Cancelled, since the database was restored from a backup."
    app.database.write(run_state.cancel, app.story().run.id, 0, None, reason)
    app.click(check)
    app.click(check)
    assert not pull.merged and check.buttons == [] and reason in check.summary
    _, answer = replies(pull)
    assert "had already ended" in answer and reason in answer


def test_a_late_click_on_a_decided_approval_says_so(app, hub, repo, pull):
    app.ask(pull, "merge")
    app.click(repo.check_runs[0], "reject")
    app.sql("UPDATE approvals SET decided_at = decided_at - 60")
    app.click(repo.check_runs[0], person=hub.writer)
    assert not pull.merged and "Rejected by `maintainer`" in replies(pull)[1]


def test_a_click_on_an_approval_that_is_not_known_says_so(app, hub, repo, pull):
    app.ask(pull, "merge")
    [check] = repo.check_runs
    check.external_id = "0123abcd"
    app.click(check)
    assert not pull.merged and check.buttons == [] and "no longer in the app's records" in check.summary


def test_a_merge_reads_nothing_twice(app, hub, repo, pull):
    hub.maintainer.review(pull, state="APPROVED")
    app.ask(pull, "label bug")  # the config and the tokens are known from here on

    def reads():
        return [call.path.removeprefix("/repos/acme/widgets") for call in hub.calls if call.method == "GET"]

    hub.calls.clear()
    app.ask(pull, "merge", hub.writer)
    assert reads().count("/pulls/1") == reads().count("/pulls/1/reviews") == 1
    assert len(set(reads())) == len(reads())
    hub.calls.clear()
    app.click(repo.check_runs[0], person=hub.writer)
    assert pull.merged and len(set(reads())) == len(reads())


def test_a_needless_command_that_is_repeated_is_not_answered_for_ever(app, hub, issue, monkeypatch):
    monkeypatch.setattr("core.actions.receipt.publish.MOST_IDLE_REPLIES", 2)
    comments = [app.ask(issue, "reopen") for _ in range(4)]
    assert len(replies(issue)) == 3 and reactions(comments[-1]) == ["confused"]


def test_the_audit_trail_keeps_the_grounds(app, hub, pull):
    hub.maintainer.review(pull, "No", "CHANGES_REQUESTED")
    app.ask(pull, "merge")
    shown = countersign(app.env, "runs", "show", app.story().run.id).output
    assert "Against it: `maintainer` has requested changes." in shown and pull.head_sha in shown
