import pytest

from core.flows.orders import look
from core.store import orders, run_state
from sandbox.state import Rules
from tests.core.flows.orders.time_travel import HOUR, MINUTE, later, standing
from tests.harness import replies


def order(app, pull, words="merge when green", approver=None):
    app.ask(pull, words)
    app.click(pull.repo.check_runs[-1], person=approver)


def merges(hub):
    return [call for call in hub.calls if call.method == "PUT" and "/merge" in call.path]


@pytest.fixture
def required(repo):
    repo.protected["main"] = Rules(checks=["test"])


@pytest.fixture
def queued(app, hub, repo, pull):
    repo.protected["main"] = Rules(checks=["test"], merge_queue=True)
    hub.ci.check(pull, "test")
    order(app, pull, "queue")
    assert pull.queued and standing(app) == ["queued"] and "in the merge queue" in replies(pull)[0]


def test_it_is_approved_like_a_merge_and_merges_once_every_check_has_passed(app, hub, repo, pull, required):
    hub.ci.check(pull, "test", None)
    hub.ci.status(pull, "docs", "pending")
    app.ask(pull, "squash and merge once checks are green")
    [check] = repo.check_runs
    assert "standing order" in check.summary and check.title == "Waiting for approval" and not standing(app)
    app.click(check)
    assert "**Standing order:** Squash and merge #1 when it is green" in replies(pull)[0]
    hub.ci.check(pull, "test")
    app.ask(pull, "status")
    assert not pull.merged and "Checks have not finished: `docs`" in replies(pull)[1]
    hub.ci.status(pull, "docs")
    app.settle()
    assert pull.merge_method == "squash" and [call.body["sha"] for call in merges(hub)] == [pull.head_sha]
    assert "**Done:**" in replies(pull)[0] and check.conclusion == "success" and not standing(app)


def test_with_no_required_check_it_needs_a_success_and_then_half_a_quiet_minute(app, hub, pull):
    order(app, pull)
    hub.ci.check(pull, "optional", "skipped")
    later(app, HOUR)
    later(app, HOUR)
    assert not pull.merged  # the app's own check run is there, and has passed
    hub.ci.check(pull, "test")
    later(app, 20)
    hub.ci.status(pull, "late")
    later(app, 20)
    assert not pull.merged
    later(app, 11)
    assert pull.merged


def test_it_survives_a_restart_and_needs_no_webhook(app, hub, pull, required):
    order(app, pull)
    app.restart()
    hub.delivery_mode = "hold"
    hub.ci.check(pull, "test")
    app.sql("UPDATE orders SET due_at = 0")
    hub.wait_for(lambda: pull.merged)
    hub.release_held()
    app.settle()
    assert len(merges(hub)) == 1


def test_a_workflow_that_awaits_approval_is_not_green(app, hub, pull, required):
    workflow = hub.ci.run(pull, {"test": ("success", "")})
    workflow.conclusion = "action_required"
    order(app, pull)
    assert not pull.merged
    workflow.conclusion = "success"
    later(app, MINUTE)
    assert pull.merged


def test_a_failure_is_told_once_and_a_re_run_is_awaited(app, hub, pull, required):
    order(app, pull)
    hub.ci.run(pull, {"test": ("failure", "")})
    later(app, HOUR)
    app.ask(pull, "re-run failed checks")
    _, alert = replies(pull)
    assert "Checks have failed" in alert and "`test`" in alert and "re-run" in alert
    hub.ci.run(pull, {"test": ("success", "")})
    app.settle()
    assert pull.merged


def test_it_expires_after_72_hours(app, hub, pull, required):
    order(app, pull)
    later(app, 71 * HOUR)
    hub.delivery_mode = "hold"
    hub.ci.check(pull, "test")
    later(app, 2 * HOUR)
    assert not pull.merged and "waited for 72 hours" in replies(pull)[-1] and not standing(app)


DISARMING = {
    "A push has moved": lambda hub, pull: hub.writer.push(pull, {"more.py": "x = 1\n"}),
    "has requested changes": lambda hub, pull: hub.writer.review(pull, "", "CHANGES_REQUESTED"),
    "has commented": lambda hub, pull: hub.writer.comment(pull, "Wait, this breaks the build on Windows."),
    "blocked by the label `hold`": lambda hub, pull: hub.triager.label(pull, "hold"),
    "already closed": lambda hub, pull: hub.writer.close(pull),
}


@pytest.mark.parametrize("why", DISARMING)
def test_what_disarms_it_is_said_at_once(app, hub, pull, required, why):
    order(app, pull)
    DISARMING[why](hub, pull)
    app.settle()
    _, told = replies(pull)
    assert "**Disarmed:**" in told and why in told and not standing(app)
    hub.ci.check(pull, "test")
    later(app, HOUR)
    assert not merges(hub)


def test_a_hold_that_came_and_went_unheard_disarms_it(app, hub, pull, required):
    order(app, pull)
    later(app, MINUTE)
    hub.delivery_mode = "hold"
    hub.maintainer.label(pull, "hold")
    hub.maintainer.unlabel(pull, "hold")
    hub.ci.check(pull, "test")
    later(app, MINUTE)
    assert not merges(hub) and "`hold`" in replies(pull)[-1]


def test_strangers_thanks_and_other_orders_leave_it_armed(app, hub, pull, required):
    order(app, pull)
    hub.stranger.comment(pull, "Do not merge this!")
    hub.writer.comment(pull, "Thanks!")
    app.ask(pull, "cancel", hub.triager)
    app.ask(pull, "remind me tomorrow to open a follow-up")
    app.ask(pull, "cancel the reminder")
    hub.ci.check(pull, "test")
    app.settle()
    assert pull.merged


@pytest.mark.parametrize(("login", "why"), [("maintainer", "who gave it"), ("writer", "who approved it")])
def test_roles_are_checked_again_when_it_fires(app, hub, repo, pull, required, login, why):
    order(app, pull, approver=hub.writer)
    hub.maintainer.set_role(repo, login, "triage")
    hub.ci.check(pull, "test")
    app.settle()
    assert not merges(hub) and why in replies(pull)[-1]


@pytest.mark.parametrize("words", ["merge when green", "merge"])
def test_its_merge_ends_an_approval_that_waits_to_merge_too(app, hub, repo, pull, required, words):
    hub.ci.check(pull, "test")
    hub.ci.check(pull, "docs", None)
    order(app, pull)
    app.ask(pull, words)
    second = repo.check_runs[-1]
    assert second.buttons == ["approve", "reject"]
    hub.ci.check(pull, "docs")
    app.settle()
    assert len(merges(hub)) == 1 and second.buttons == [] and "No longer needed" in replies(pull)[1]


def test_any_writer_can_cancel_it_and_a_newer_order_replaces_it(app, hub, pull, required):
    order(app, pull)
    order(app, pull, "squash and merge when CI passes")
    assert standing(app) == ["armed"] and "newer order" in replies(pull)[0]
    app.ask(pull, "cancel merge", hub.writer)
    assert replies(pull)[2:] and "Cancelled the standing order: Squash and merge" in replies(pull)[-1]
    hub.ci.check(pull, "test")
    later(app, HOUR)
    assert not merges(hub) and len(replies(pull)) == 3


def test_a_missing_review_is_told_and_awaited(app, hub, repo, pull):
    repo.protected["main"] = Rules(checks=["test"], reviews=1)
    hub.ci.check(pull, "test")
    order(app, pull)
    assert not merges(hub) and "required review is missing" in replies(pull)[-1]
    hub.maintainer.review(pull, "", "APPROVED")
    app.settle()
    assert pull.merged


def test_a_refusal_ends_it(app, hub, repo, pull, required):
    order(app, pull, "rebase and merge when green")
    repo.merge_methods.remove("rebase")
    hub.ci.check(pull, "test")
    later(app, HOUR)
    _, told = replies(pull)
    assert len(merges(hub)) == 1 and "not allowed" in told and not standing(app)


def test_a_passing_refusal_is_tried_three_times(app, hub, pull, required, monkeypatch):
    refusal = ("clean", "Base branch was modified. Review and try the merge again.")
    monkeypatch.setattr("sandbox.git.mergeability", lambda _: refusal)
    hub.ci.check(pull, "test")
    order(app, pull)
    for _ in range(4):
        later(app, MINUTE)
    assert len(merges(hub)) == 3 and "Base branch was modified" in replies(pull)[-1]


@pytest.mark.parametrize("fault", ["error", "error_after"])
def test_a_merge_in_doubt_is_made_once(app, hub, pull, required, fault):
    order(app, pull)
    hub.inject(fault, "PUT", "*/merge")
    hub.ci.check(pull, "test")
    app.settle()
    assert sum(call.path.endswith("/merge") for call in hub.writes) == 1 and "**Done:**" in replies(pull)[0]


def test_a_storm_of_webhooks_buys_a_bounded_number_of_looks(app, hub, pull, required, monkeypatch):
    monkeypatch.setattr(orders, "BURST", 2)
    order(app, pull)
    for number in range(10):
        hub.ci.check(pull, f"job {number}")
        app.settle()
    assert app.rows("SELECT count(*) FROM jobs WHERE kind = 'order'")[0][0] <= 4


def test_the_queue_merges_it(app, hub, repo, pull, queued):
    repo.protected.clear()
    hub.person("github-merge-queue[bot]").merge(pull)
    app.settle()
    assert replies(pull)[0].startswith("✅ **Done:**") and "Not merged" not in replies(pull)[0] and not standing(app)


@pytest.mark.parametrize("how", ["dequeue", "hold"])
def test_disarming_takes_it_out_of_the_queue(app, hub, pull, queued, how):
    if how == "hold":
        hub.maintainer.label(pull, "hold")
        app.settle()
    else:
        app.ask(pull, "dequeue")
    assert not pull.queued and not standing(app)
    assert any("**Done:** Take #1 out of the merge queue" in reply for reply in replies(pull)[1:])


def test_what_the_queue_drops_is_not_queued_again(app, hub, pull, queued):
    pull.queued = False
    later(app, 2 * MINUTE)
    assert "left the merge queue unmerged" in replies(pull)[-1] and len(merges(hub)) == 1 and not standing(app)


def test_it_takes_a_message_and_leaves_out_what_depends_on_it(app, hub, repo, pull, required):
    order(app, pull, 'squash and merge as "Fix it" when green and lock')
    assert "comes after the merge" in replies(pull)[0] and not pull.locked
    hub.ci.check(pull, "test")
    app.settle()
    assert repo.commits[pull.merge_sha].message.startswith("Fix it")


def test_an_automations_order_goes_with_its_label(app, hub, repo, pull, required):
    entry = "{event: pull_request.labeled, if: {label: automerge}, request: merge when green}"
    app.configure(repo, f"automations: [{entry}]")
    app.settle()
    hub.maintainer.label(pull, "automerge")
    app.settle()
    app.click(repo.check_runs[0])
    assert standing(app) == ["armed"]
    hub.maintainer.unlabel(pull, "automerge")
    app.settle()
    assert "`automerge`, is no longer on #1" in replies(pull)[-1] and not standing(app)


def test_it_leaves_the_queue_when_its_whole_run_is_cancelled(app, pull, queued):
    """As happens after a restore, or when the repository is made public."""
    [row] = app.rows("SELECT run_id FROM orders")
    app.database.write(run_state.cancel, row.run_id, 0, None, "Cancelled.")
    later(app, MINUTE)
    assert not pull.queued and not standing(app)


def test_giving_up_on_a_queued_merge_says_that_the_queue_goes_on(app, pull, queued, monkeypatch):
    def broken(*_):
        raise RuntimeError("A fault of ours")

    monkeypatch.setattr(look, "place_in_queue", broken)
    app.sql("UPDATE orders SET due_at = 0")
    app.hub.wait_for(lambda: "give up" in replies(pull)[-1], timeout=30)
    assert pull.queued and "still in the merge queue" in replies(pull)[-1]


def test_a_disarming_gets_its_own_comment_though_the_first_reply_was_never_confirmed(app, hub, pull, required):
    order(app, pull)
    app.sql("UPDATE runs SET answered_at = NULL")
    hub.writer.push(pull, {"more.txt": "more\n"})
    app.settle()
    assert "This was a standing order" in replies(pull)[-1]
