"""The housekeeping commands, from a comment to what it changes."""

import pytest

from core.text.code_owners import owners_of
from sandbox import Rules
from tests.core.flows.test_catch_up import run_chores
from tests.core.flows.test_recovered import LATE, failing
from tests.core.workers.scripts import FINISH
from tests.harness import reactions, replies


@pytest.fixture
def fork(hub, repo):
    return hub.stranger.open_pull(repo, "From a fork", files={"src/a.py": "a", "docs/a.md": "a"}, fork=True)


def test_a_milestone_is_set_by_title_cleared_and_brought_back(app, hub, repo, issue):
    repo.milestones += ["Backlog", "v9.0", "8.0"]
    repo.closed_milestones.add("8.0")
    for words, number in [("milestone backlog", 1), ("/milestone 9.0", 2), ("/milestone clear", None), ("undo", 2)]:
        comment = app.ask(issue, words, hub.triager)
        assert (issue.milestone, reactions(comment)) == (number, ["+1"]), words
    app.ask(issue, "milestone v9.0")
    app.ask(issue, "milestone 9.1")
    assert "Already so" in replies(issue)[0] and "Did you mean `v9.0`?" in replies(issue)[1]
    app.ask(issue, "milestone 8.0")
    assert issue.milestone == 3


def test_a_milestone_that_is_not_found_holds_back_the_closing_after_it(app, issue):
    app.ask(issue, "milestone 9.9 and label bug and close")
    assert (issue.state, issue.labels) == ("open", ["bug"]) and "There is no milestone `9.9`" in replies(issue)[0]


def test_a_title_changes_and_comes_back_exactly(app, hub, repo):
    issue = hub.stranger.open_issue(repo, "@property fails, see https://example.org")
    app.ask(issue, "/retitle Properties fail")
    assert issue.title == "Properties fail"
    app.ask(issue, "undo")
    assert issue.title == "@property fails, see https://example.org"


@pytest.mark.parametrize("words", ["/retitle Better", "lock", "mark as draft"])
def test_what_a_triager_cannot_do_by_hand_waits(app, hub, repo, pull, words):
    app.ask(pull, words, hub.triager)
    assert (pull.title, pull.locked, pull.draft, len(repo.check_runs)) == ("Fix the crash", False, False, 1)
    app.click(repo.check_runs[0])
    assert (pull.title, pull.locked, pull.draft) != ("Fix the crash", False, False)


def test_a_triager_edits_their_own_pull_request(app, hub, repo):
    pull = hub.triager.open_pull(repo, "Mine", files={"a.txt": "a"})
    app.ask(pull, "/retitle Better", hub.triager)
    app.ask(pull, "mark as draft", hub.triager)
    assert (pull.title, pull.draft) == ("Better", True)


def test_a_type(app, hub, issue):
    app.ask(issue, "set type bug", hub.triager)
    assert issue.type == "Bug"
    app.ask(issue, "set type Featur")
    assert "Did you mean `Feature`?" in replies(issue)[0]
    app.ask(issue, "undo")
    assert issue.type is None


def test_locking_and_pinning(app, issue):
    steps = [
        ("lock as too heated", ("too heated", False)),
        ("unlock", (None, False)),
        ("undo", ("too heated", False)),
        ("undo", (None, False)),
        ("pin this", (None, True)),
        ("undo", (None, False)),
    ]
    for words, state in steps:
        app.ask(issue, words)
        assert (issue.lock_reason, issue.pinned) == state, words
    assert replies(issue) == []


def test_a_lock_whose_answer_was_lost_is_sent_once(app, hub, issue):
    hub.inject("error_after", "PUT", "*/lock")
    app.ask(issue, "close and lock as spam")
    assert (issue.state, issue.locked, [call.method for call in hub.writes].count("PUT")) == ("closed", True, 1)


def test_a_lock_comes_after_what_it_would_silence(app, issue):
    for words in ("lock and assign @acme-ghost", "lock and milestone 99", "lock and unassign everyone"):
        app.ask(issue, words)
        assert not issue.locked and "lock" in replies(issue)[-1].lower(), words
    app.ask(issue, 'lock and comment "Enough."')
    assert issue.locked and "Enough." in replies(issue)[-1]


def test_draft_and_ready(app, pull):
    for words, is_draft in [("convert to draft", True), ("mark as ready for review", False), ("undo", True)]:
        app.ask(pull, words)
        assert pull.draft == is_draft, words


def test_a_closed_pull_request_becomes_a_draft_only_once_it_is_reopened(app, hub, pull):
    hub.maintainer.close(pull)
    app.ask(pull, "mark as draft")
    assert not pull.draft and "Reopen it first" in replies(pull)[0]
    app.ask(pull, "reopen and mark as draft")
    assert (pull.state, pull.draft) == ("open", True)


def test_updating_the_branch_and_changing_the_base_wait(app, hub, repo, pull):
    hub.maintainer.push(repo, {"NEWS": "moved"})
    hub.maintainer.push(repo, {"STABLE": "yes"}, branch="stable")
    app.ask(pull, "merge main into this")
    app.click(repo.check_runs[0])
    assert repo.read("NEWS", "fix") == "moved"
    app.ask(pull, "change the base to stable")
    assert pull.base == "main"
    app.click(repo.check_runs[1])
    assert pull.base == "stable"
    app.ask(pull, "merge main into this")
    assert "Only its base" in replies(pull)[-1]


def test_taking_and_releasing_an_issue(app, hub, issue):
    for words, assignees in [("take", ["triager"]), ("unclaim", []), ("take", ["triager"])]:
        app.ask(issue, words, hub.triager)
        assert issue.assignees == assignees
    app.ask(issue, "release-assignment")
    assert issue.assignees == []


def test_a_team_by_its_slug_and_withdrawing_a_request(app, hub, repo, pull):
    repo.teams.append("core")
    repo.installation.permissions["members"] = hub.app.permissions["members"] = "read"
    app.ask(pull, "r? core")
    app.ask(pull, "r? triager")
    assert (pull.requested_teams, pull.requested_reviewers) == (["core"], ["triager"])
    app.ask(pull, "r? nobodies")
    assert "neither a collaborator here nor a team" in replies(pull)[0]
    app.ask(pull, "/uncc @triager @acme/core")
    assert (pull.requested_teams, pull.requested_reviewers) == ([], [])
    app.ask(pull, "undo")
    assert (pull.requested_teams, pull.requested_reviewers) == (["core"], ["triager"])


@pytest.mark.parametrize("place", [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"])
def test_the_code_owners_are_those_of_the_base_branch(app, hub, repo, place):
    repo.teams.append("docs")
    rules = "* @triager\n/src/ @writer mia@example.org @gone\n*.md @acme/docs @other/team\n"
    sha = hub.maintainer.push(repo, {place: rules})
    repo.commits[sha].identities["author"] = {"email": "mia@example.org"}
    files = {"src/a.py": "a", "docs/a.md": "a", "src/CODEOWNERS": "* @triager"}
    pull = hub.writer.open_pull(repo, "A change", files=files)
    app.ask(pull, "request review from the code owners")
    assert (pull.requested_reviewers, pull.requested_teams) == (["maintainer"], ["docs"])
    assert "`gone`, `other/team`" in replies(pull)[0]


def test_a_pull_request_cannot_name_its_own_code_owners(app, hub, repo):
    pull = hub.stranger.open_pull(repo, "Mine", files={"CODEOWNERS": "* @triager"}, fork=True)
    app.ask(pull, "request review from the code owners")
    assert pull.requested_reviewers == [] and "`main` has no CODEOWNERS file" in replies(pull)[0]


@pytest.mark.parametrize(
    ("rules", "owners"),
    [
        ("* @a\n*.py @B # ask @c", ["@b"]),
        ("* @a\n/src/", []),
        ("\ufeff* @a\r\n!src/ @b\r\nsrc/[a @c", ["@a"]),
        ("src/* @a\nsrc/**/deep.py @b", ["@b"]),
    ],
)
def test_codeowners_as_github_reads_it(rules, owners):
    assert owners_of(rules, ["src/very/deep.py"]) == owners


def test_one_job_runs_again(app, hub, fork):
    jobs = {"Lint": ("success", ""), "test (3.11)": ("failure", ""), "test (3.12)": ("failure", "")}
    run = hub.ci.run(fork, jobs)
    app.ask(fork, "/test test")
    app.ask(fork, "/test lnt")
    assert "fits 2 jobs" in replies(fork)[0] and "Did you mean `Lint`?" in replies(fork)[1]
    app.ask(fork, "/test lint")
    assert [job.name for job in run.jobs if job.status == "queued"] == ["Lint"]


@pytest.mark.parametrize("pushes", [False, True])
def test_a_forks_runs_are_approved_for_the_head_that_was_shown(app, hub, repo, fork, pushes):
    runs = [hub.ci.run(fork, {"test": ("action_required", "")}, name) for name in ("CI", "Docs")]
    app.ask(fork, "/ok-to-test")
    [check] = repo.check_runs
    assert fork.head_sha in check.summary and "`Docs`" in check.summary
    if pushes:
        hub.stranger.push(fork, {"src/a.py": "other"})
        runs.append(hub.ci.run(fork, {"test": ("action_required", "")}))
    app.click(check)
    assert {run.conclusion for run in runs} == {"action_required" if pushes else None}


def test_closing_with_a_comment(app, issue):
    app.ask(issue, 'close with comment "Fixed in 8.5.1"')
    assert issue.state == "closed" and "Fixed in 8.5.1" in replies(issue)[0]


def test_a_merge_with_a_message(app, repo, pull):
    app.ask(pull, 'squash and merge as "Fix parser crash (#12)"')
    assert "Fix parser crash (#12)" in repo.check_runs[0].summary
    app.click(repo.check_runs[0])
    assert repo.commits[pull.merge_sha].message == "Fix parser crash (#12)"


def test_a_message_that_would_be_lost_is_refused(app, repo, pull):
    repo.protected["main"] = Rules(merge_queue=True)
    app.ask(pull, 'squash and merge as "Fix it"')
    assert repo.check_runs == [] and "writes the commit's message itself" in replies(pull)[0]


def test_a_drafted_release(app, hub, repo, issue):
    hub.maintainer.release(repo, "8.5.1")
    app.ask(issue, "draft a release")
    assert "The last one is `8.5.1`" in replies(issue)[0]
    app.ask(issue, "draft a release 8.5.2")
    app.click(repo.check_runs[0])
    assert (repo.releases[-1].tag_name, repo.releases[-1].draft) == ("8.5.2", True)


def test_a_late_title_does_not_overwrite_a_newer_one(app, hub, issue):
    with failing(app):
        hub.maintainer.comment(issue, "@countersign /retitle Older")
    hub.writer.edit(issue, title="Newer")
    run_chores(app)
    assert issue.title == "Newer" and LATE in replies(issue)[0]


def test_a_models_lock_waits_and_comes_after_its_comment(agent, model, repo, issue):
    model.judge = lambda state, key: {"issue-triage": 0.9}.get(key)
    model.script = [[("lock_conversation", {"reason": "spam"}), ("add_issue_comment", {"body": "Enough."}), FINISH]]
    agent.ask(issue, "this has got out of hand, tell them so and put an end to it")
    assert not issue.locked and "Enough." in replies(issue)[0]
    agent.click(repo.check_runs[0])
    assert issue.lock_reason == "spam"
