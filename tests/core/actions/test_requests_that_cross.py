"""A request that meets an earlier one half-way: while that is approved, sent, or partly out of date."""

from tests.harness import replies
from tests.webapp.visitor import sign_in


def test_a_backport_is_not_left_to_an_approval_that_the_same_request_replaces(app, hub, repo):
    hub.maintainer.push(repo, {"notes.txt": "a\nb\nc\nd\n"})
    for branch in ("1.x", "2.x"):
        hub.maintainer.push(repo, {"VERSION": branch}, branch)
    pull = hub.writer.open_pull(repo, "Mend a note", files={"notes.txt": "A\nb\nc\nd\n"}, branch="mend")
    hub.maintainer.merge(pull)
    app.ask(pull, "backport to 1.x and 2.x")
    hub.maintainer.push(repo, {"notes.txt": "a\nb\nc\nD\n"}, "2.x")
    app.ask(pull, "backport to 1.x and 2.x")
    old, new = repo.check_runs
    app.click(new)
    assert old.buttons == [] and sorted(each.base for each in repo.pulls[1:]) == ["1.x", "2.x"]


def test_a_replaced_approval_loses_its_buttons_even_if_the_new_one_is_never_offered(app, hub, repo, pull):
    app.ask(pull, "merge")
    hub.writer.push(pull, {"more.py": "more = 1\n"})
    hub.inject("error", "POST", "*/labels", status=422, times=None)
    app.ask(pull, "label bug and merge")
    [old] = repo.check_runs
    assert old.buttons == [] and "Replaced" in replies(pull)[0]


def test_a_cancel_does_not_wait_for_an_approve_to_make_the_write(app, hub, repo, pull):
    hub.maintainer.push(repo, {"VERSION": "1.0"}, "1.x")
    hub.maintainer.merge(pull)
    app.ask(pull, "backport to 1.x")
    slow = hub.inject("hang", "GET", "*/git/trees/*", seconds=1.5)
    hub.maintainer.comment(pull, "@countersign approve")
    hub.wait_for(lambda: slow.hits)
    app.ask(pull, "cancel backport")
    assert repo.pulls == [pull] and "Cancelled: Backport #1" in "".join(replies(pull))


def test_a_merge_in_doubt_is_not_sent_again_after_cancel_merge(app, hub, repo, pull):
    app.ask(pull, "merge")
    app.services.settle_seconds = 1.5
    lost = hub.inject("error", "PUT", "*/merge", status=502)
    hub.maintainer.click(repo.check_runs[0], "approve")
    hub.wait_for(lambda: lost.hits)
    app.ask(pull, "cancel merge")
    assert not pull.merged and "Cancelled" in "".join(replies(pull))


def test_the_dashboard_takes_a_cancelled_write_for_no_undone_one(app, pull):
    app.ask(pull, "merge")
    run_id = app.story().run.id
    app.ask(pull, "cancel merge")
    page = sign_in(app.url, "maintainer").get(f"/runs/{run_id}").text
    assert "Cancelled in" in page and "Undo asked" not in page


def test_a_request_replaces_that_of_someone_who_is_no_longer_heard(app, hub, repo, pull):
    app.ask(pull, "merge", hub.triager)
    app.configure(repo, "respond_to: write")
    app.ask(pull, "merge")
    app.click(repo.check_runs[-1])
    assert pull.merged
