"""Nobody reads the thread before a standing order merges, so whatever might object to it calls it off."""

import pytest

from core.text.objections import goes_along_with_a_merge, has_a_reservation
from sandbox.state import Comment, Rules
from tests.core.flows.orders.time_travel import MINUTE, later
from tests.harness import replies

HARMLESS = [
    "",
    "Thanks for the contribution!",
    "Nice work, this will help a lot of people.",
    "I tested this on Linux and it works.",
    "Flaky again, re-running.",
    "The failure is unrelated. Restarted CI.",
    "Will merge once CI is green.",
    "LGTM, merging when the tests pass",
    "cc @octocat",
    "cc @octocat FYI",
    "Thanks @octocat, and congrats on your first contribution!",
    "Looks good to me, no concerns.",
    "No objections from me.",
    "+1 from me",
    "Good to merge.",
    "LGTM, let's get this in!",
    "Can't wait for this to land!",
    "Sorry for the slow review!",
    "Makes sense, thanks for explaining.",
    "The Windows failure isn't related to this PR.",
    "It's flaky on main too.",
    "Waiting for CI.",
    "This will go out in 2.1.",
    "I'll cut a release once this is in.",
    "We can do the docs in a follow-up.",
    "Fixes #3",
    "Thanks for the fix and the tests! The new API is great.",
    "Works for me, glad to see this fixed.",
    "Thanks for the contribution, @octocat!",
    "Thanks @octocat, great first PR!",
    "Thanks for fixing this, it has been bugging me for ages.",
    "The e2e failure is unrelated.",
    "Will merge once CI is done.",
    "Added to the 1.12 milestone.",
    "That test is flaky. I restarted the failed job.",
]
MAY_OBJECT = [
    "This is wrong.",
    "I have concerns.",
    "This changes the public API.",
    "Tests are missing.",
    "Too risky for this release.",
    "Good catch, that needs a test.",
    "Great, the cache is gone now.",
    "This change is unrelated.",
    "It works, but only on Linux.",
    "Will merge once CI is green and Ann has had a look.",
    "Never tested on Windows.",
    "No good.",
    "I doubt this helps.",
    "It works only on Linux.",
    "I tested this and it deleted my database.",
    "CI is green because the test is skipped.",
    "This makes the tests flaky.",
    "Restarting the server now loses all sessions.",
    "Looks good apart from the migration.",
    "Thanks for breaking the build.",
    "Tested on Windows with three failures.",
    "Help me understand the lock.",
    "No concerns except the migration.",
    "I have no objections to a revert.",
    "Almost ready to merge.",
    "I'm against merging.",
    "Let's ship it next week.",
    "Good to go, after the freeze.",
    "Once this is merged, every user loses their settings.",
    "Waiting for Ann.",
    "@octocat",
    "Bitte nicht mergen",
    "-1",
]


@pytest.fixture
def order(app, repo, pull):
    repo.protected["main"] = Rules(checks=["test"])
    request = app.ask(pull, "merge when green")
    app.click(repo.check_runs[0])
    return request


def merges(app, hub, pull):
    app.settle()
    hub.ci.check(pull, "test")
    later(app, MINUTE)
    return pull.merged


@pytest.mark.parametrize("words", HARMLESS + MAY_OBJECT)
def test_what_goes_along_with_a_merge(words):
    assert goes_along_with_a_merge(words) == (words in HARMLESS)


@pytest.mark.parametrize(
    "words", ["No concerns from me.", "The old code was wrong, and this mends it.", "One nit, not blocking."]
)
def test_an_approving_review_may_name_a_fault(words):
    assert not has_a_reservation(words)


@pytest.mark.parametrize(
    ("words", "is_merged"),
    [
        ("Flaky again, re-running.", True),
        ("No objections from me. This will go out in 2.1.", True),
        ("This changes the public API.", False),
        ("This no longer works on Windows.", False),
        ("@countersign never mind", False),
        ("@countersign label bug\n\nThis deletes user data on upgrade.", False),
        ("Nice work!\n\n@countersign label bug\nassign me\n/milestone clear", True),
        ("The mirror was down, not related to this PR.\n\n@countersign retry", True),
        ("@countersign re-run the failed checks, the failure is not related", True),
    ],
)
def test_a_writers_comment(app, hub, pull, order, words, is_merged):
    hub.writer.comment(pull, words)
    assert merges(app, hub, pull) == is_merged
    assert is_merged or any("may be an objection" in reply for reply in replies(pull))


@pytest.mark.parametrize(
    ("body", "is_merged"),
    [
        ("~~@countersign merge when green~~", False),
        ("@countersign merge when green\n\nEdit: never mind", False),
        ("@countersign merge when green\n\nThanks!", True),
    ],
)
def test_an_edit_can_take_the_order_back(app, hub, pull, order, body, is_merged):
    hub.maintainer.edit_comment(order, body)
    assert merges(app, hub, pull) == is_merged
    assert is_merged or "The request has been edited" in replies(pull)[-1]


@pytest.mark.parametrize("words", ["reject", "reject {id}"])
def test_a_reject_after_the_approval_withdraws_it(app, hub, pull, order, words):
    app.ask(pull, words.format(id=app.story().approvals[0].id), hub.writer)
    assert not merges(app, hub, pull) and "Cancelled the standing order" in replies(pull)[-1]


@pytest.mark.parametrize(
    ("state", "words", "is_merged"),
    [
        ("APPROVED", "nit: could this be a constant?", True),
        ("APPROVED", "nit: fix the typo before merging", False),
        ("COMMENTED", "nit: could this be a constant?", False),
    ],
)
def test_a_nit_on_the_diff_is_harmless_in_an_approving_review(app, hub, pull, order, state, words, is_merged):
    hub.writer.review(pull, "", state, [Comment(pull, "writer", words, path="src/fix.py", line=1)])
    assert merges(app, hub, pull) == is_merged


def test_a_reject_of_another_proposal_leaves_it(app, hub, repo, pull, order):
    app.configure(repo, "require_approval: {add_labels: true}")
    app.ask(pull, "label bug")
    app.ask(pull, "reject")
    assert merges(app, hub, pull) and pull.labels == []


def test_a_triagers_hold_counts_where_there_is_no_label_for_it(app, hub, pull, order):
    app.ask(pull, "hold", hub.triager)
    assert not merges(app, hub, pull) and pull.labels == []


@pytest.mark.parametrize("words", ["This will crash on None.", "This no longer works on Windows."])
def test_finding_fault_voids_a_merge_that_waits_for_approval(app, hub, repo, pull, words):
    app.ask(pull, "merge")
    hub.writer.review_comment(pull, words)
    app.click(repo.check_runs[0])
    assert not pull.merged


def test_assent_leaves_a_merge_that_waits_for_approval(app, hub, repo, pull):
    app.ask(pull, "merge")
    hub.writer.comment(pull, "No objections from me.")
    app.click(repo.check_runs[0])
    assert pull.merged


def test_a_re_run_that_fails_again_is_told_of(app, hub, pull, order):
    run = hub.ci.run(pull, {"test": ("failure", "")})
    app.settle()
    app.ask(pull, "rerun failed jobs")
    hub.ci.start(run)
    app.settle()
    hub.ci.finish(run, "", "failure")
    app.settle()
    assert sum("Checks have failed" in reply for reply in replies(pull)) == 2


@pytest.mark.parametrize(
    ("words", "is_merged"),
    [
        ("I just noticed this deletes user data on upgrade.", False),
        ("Hmm, this causes a regression in the parser.", False),
        ("Thanks! Sorry, I pushed the wrong commit", False),
        ("The migration drops the users table.", False),
        ("Can you take it out of the queue?", False),
        ("Thanks! This loses data on upgrade.", False),
        ("Could this corrupt the database?", False),
        ("@countersign I just noticed this deletes user data on upgrade.", False),
        ("@countersign assign me", True),
        ("/retest", True),
        ("@countersign status?", True),
        ("@countersign why is CI failing?", True),
        ("Thanks, Octocat!", True),
        ("Thanks for the review!", True),
        ("That was a fun one to track down.", True),
        ("Any idea when this will be in a release?", True),
    ],
)
def test_an_outside_authors_comment(app, hub, repo, words, is_merged):
    repo.protected["main"] = Rules(checks=["test"])
    pull = hub.stranger.open_pull(repo, "Mend it")
    app.ask(pull, "merge when green")
    app.click(repo.check_runs[0])
    hub.person("passer-by").comment(pull, "This deletes user data.")
    hub.stranger.comment(pull, words)
    assert merges(app, hub, pull) == is_merged
