"""`backport` and `revert`, from the comment to the pull request."""

import re
import shlex

import pytest

from core.tools.cherry_pick import pick
from sandbox import git
from sandbox.api import contents
from tests.core.workers.scripts import FINISH, rates
from tests.harness import BOT, replies

TEXT = "".join(f"line {number}\n" for number in range(1, 21))
OLD = TEXT.replace("line 1\n", "old 1\n")
BRANCH = "backport-1-to-1.x"


def fixed(text):
    return text.replace("line 10\n", "fixed 10\n")


@pytest.fixture
def repo(hub):
    """`1.x` and `2.x` differ from `main` in the first line of a file."""
    repo = hub.add_repo("acme/widgets")
    hub.maintainer.push(repo, {"app.txt": TEXT})
    for branch in ("1.x", "2.x"):
        hub.maintainer.push(repo, {"app.txt": OLD}, branch)
    return repo


@pytest.fixture
def pull(hub, repo):
    return hub.stranger.open_pull(repo, "Mend line ten", files={"app.txt": fixed(TEXT)}, fork=True)


@pytest.fixture
def merged(hub, pull):
    hub.maintainer.merge(pull, "squash")
    return pull


def head(repo, branch):
    return repo.commits[repo.branches[branch]]


def git_writes(hub):
    return [call.path.rpartition("/")[2] for call in hub.writes if re.search("/git/|/pulls$", call.path)]


def approve(app, thread, words):
    app.ask(thread, words)
    app.click(thread.repo.check_runs[-1])
    return thread.repo.pulls[-1]


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_backport_and_a_revert_carry_the_whole_pull_request_and_no_more(app, hub, repo, pull, method):
    hub.stranger.push(pull, {"test.txt": "tested\n"}, message="Test it")
    hub.maintainer.push(repo, {"feature.txt": "only on main\n"})
    hub.maintainer.merge(pull, method)
    hub.maintainer.push(repo, {"later.txt": "later\n"})

    app.ask(pull, "backport to 1.x")
    [check] = repo.check_runs
    assert "-line 10\n+fixed 10\n" in check.summary and "+tested" in check.summary
    assert git_writes(hub) == []
    app.click(check)

    commit, opened = head(repo, BRANCH), repo.pulls[-1]
    assert commit.files == head(repo, "1.x").files | {"app.txt": fixed(OLD).encode(), "test.txt": b"tested\n"}
    assert commit.parents == [repo.branches["1.x"]] and commit.identities["author"]["name"] == "stranger"
    assert commit.identities["committer"]["name"] == BOT
    assert re.search(rf"\(cherry picked from commits? \S*{pull.merge_sha}\)", commit.message)
    assert (opened.title, opened.head, opened.base, opened.author) == (
        "[Backport 1.x] Mend line ten",
        BRANCH,
        "1.x",
        BOT,
    )
    assert opened.body.startswith("Backport of #1 by @stranger to `1.x`. Requested by @maintainer.")
    assert "**Done:**" in replies(pull)[-1] and "#2" in replies(pull)[-1]

    reverting = approve(app, pull, "revert this")
    assert (reverting.title, reverting.head, reverting.base) == ('Revert "Mend line ten"', "revert-1", "main")
    assert git.differing(head(repo, "main").files, head(repo, "revert-1").files) == ["app.txt", "test.txt"]
    assert repo.read("app.txt", "revert-1") == TEXT and "Co-authored-by: maintainer" in head(repo, "revert-1").message


def test_an_approval_that_comes_soon_fetches_no_file_again(app, hub, repo, merged):
    app.ask(merged, "backport to 1.x")
    hub.calls.clear()
    app.click(repo.check_runs[-1])
    assert BRANCH in repo.branches and not any("/git/blobs/" in call.path for call in hub.calls)


def test_a_rebase_is_recognised_before_github_ties_its_commits_to_it(app, hub, repo, pull):
    hub.writer.push(pull, {"test.txt": "tested\n"}, message="Test it")
    hub.maintainer.merge(pull, "rebase")
    pull.merged_commits.clear()
    approve(app, pull, "/cherry-pick 1.x")
    assert repo.read("app.txt", BRANCH) == fixed(OLD) and "Co-authored-by: writer <" in head(repo, BRANCH).message


def test_every_kind_of_file_arrives_as_it_is(app, hub, repo):
    latin = TEXT.replace("line 5", "café").replace("\n", "\r\n").encode("latin-1")[:-2]
    moved = "".join(f"moved {number}\n" for number in range(20))
    start = {"latin.txt": latin, "gone": "x\n", "run": "go\n", "thing": "a file\n", "place/inner": "y\n", "a": moved}
    hub.maintainer.push(repo, start | {"new/name.txt": TEXT + "renamed\n"})
    old = {"latin.txt": latin.replace(b"line 2\r", b"old\r"), "old/name.txt": OLD + "renamed\n"}
    hub.maintainer.push(repo, start | old, "1.x")
    same_on_both = {
        "gone": None,
        "logo.png": b"\x89PNG\0\xff",
        "run": git.with_mode("go\n", git.EXECUTABLE),
        "link": git.with_mode("app.txt", git.SYMLINK),
        "vendor": git.with_mode("ab" * 20, git.SUBMODULE),
        "thing": None,
        "thing/inner": "now a folder\n",
        "place/inner": None,
        "place": "now a file\n",
        "a": None,
        "b": moved,
    }
    edits = {"latin.txt": latin.replace(b"line 20", b"\xe9nd"), "new/name.txt": fixed(TEXT) + "renamed\n"}
    pull = hub.writer.open_pull(repo, "Many things", files=same_on_both | edits)
    hub.maintainer.merge(pull)
    approve(app, pull, "backport 1.x")

    merged = {"latin.txt": old["latin.txt"].replace(b"line 20", b"\xe9nd"), "old/name.txt": fixed(OLD) + "renamed\n"}
    assert git.differing(head(repo, BRANCH).files, git.edited(head(repo, "1.x").files, same_on_both | merged)) == []
    shown = ["`gone` (deleted)", "is now executable", "symbolic link", "ab" * 20, "of 6 bytes", "renamed from `a`"]
    assert [words for words in [*shown, "+\\xe9nd"] if words not in repo.check_runs[0].summary] == []


def test_a_tree_too_large_for_one_listing(app, hub, repo, monkeypatch):
    monkeypatch.setattr(contents, "MAX_TREE_ENTRIES", 4)
    start = {f"{folder}/{number}": f"{number}\n" for folder in ("same", "deep/same") for number in range(6)}
    for branch, text in (("main", TEXT), ("1.x", OLD)):
        hub.maintainer.push(repo, start | {"deep/er/app.txt": text}, branch)
    pull = hub.writer.open_pull(repo, "Deep", files={"deep/er/app.txt": fixed(TEXT), "fresh/file": "new\n"})
    hub.maintainer.merge(pull)
    approve(app, pull, "backport to 1.x")
    assert git.differing(head(repo, "1.x").files, head(repo, BRANCH).files) == ["deep/er/app.txt", "fresh/file"]
    assert repo.read("deep/er/app.txt", BRANCH) == fixed(OLD)


def test_a_conflict_on_one_branch_is_explained_and_holds_up_no_other(app, hub, repo, merged):
    odd = "it's-$HOME;1"
    hub.maintainer.push(repo, {"app.txt": TEXT.replace("line 10", "other")}, odd)
    approve(app, merged, f'backport to "{odd}", 1.x, 9.x and 2.x')
    [reply] = replies(merged)
    assert [pull.base for pull in repo.pulls[1:]] == ["1.x", "2.x"]
    assert "- `app.txt`: both sides changed the same lines" in reply and "There is no branch `9.x`" in reply
    commands = [shlex.split(line) for line in reply.splitlines() if line.startswith("git ")]
    assert ["git", "switch", "--no-track", "--create", f"backport-1-to-{odd}", f"origin/{odd}"] in commands
    assert ["git", "cherry-pick", "-x", merged.merge_sha] in commands


@pytest.mark.parametrize(("method", "arguments"), [("merge", "-m 1 {after}"), ("rebase", "{before}..{after}")])
def test_the_commands_for_a_conflict_fit_the_merge_method(app, hub, repo, pull, method, arguments):
    hub.stranger.push(pull, {"test.txt": "tested\n"})
    before, after = repo.branches["main"], hub.maintainer.merge(pull, method)
    hub.maintainer.push(repo, {"test.txt": "tested again\n"})
    app.ask(pull, "revert")
    assert f"git revert --no-edit {arguments.format(before=before, after=after)}\n" in replies(pull)[0]
    assert repo.check_runs == [] and git_writes(hub) == []


def test_a_moved_branch_voids_only_a_backport_whose_diff_would_change(app, hub, repo, merged):
    app.ask(merged, "backport to 1.x and 2.x")
    hub.maintainer.push(repo, {"app.txt": OLD.replace("line 20", "moved")}, "1.x")
    moved = hub.maintainer.push(repo, {"other.txt": "unrelated\n"}, "2.x")
    app.click(repo.check_runs[0])
    assert BRANCH not in repo.branches and "`1.x` has moved" in replies(merged)[0]
    assert head(repo, "backport-1-to-2.x").parents == [moved]


def test_a_conflict_that_comes_after_the_proposal_voids_it(app, hub, repo, merged):
    app.ask(merged, "backport to 1.x")
    hub.maintainer.push(repo, {"app.txt": None}, "1.x")
    app.click(repo.check_runs[0])
    assert git_writes(hub) == [] and "The approval is void" in replies(merged)[0]


def test_what_is_already_done_is_not_proposed_again(app, hub, repo, merged):
    def answer(words="backport to 1.x"):
        app.ask(merged, words)
        return replies(merged)[-1]

    opened = approve(app, merged, "backport to 1.x")
    assert "#2 is already open" in answer()
    hub.maintainer.merge(opened)
    assert "`1.x` already has the changes of #1" in answer()
    hub.maintainer.push(repo, {"app.txt": OLD.replace("line 10", "rewritten")}, "1.x")
    assert "#2 has already done this" in answer()
    assert "#1 was merged into `main`" in answer("backport to main")
    hub.maintainer.push(repo, {"mine.txt": "by hand\n"}, "backport-1-to-2.x")
    assert "`backport-1-to-2.x` already exists" in answer("backport to 2.x")
    assert len(repo.check_runs) == 1


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({".github/workflows/ci.yml": "on: push\n"}, "may not write workflows"),
        ({"big.txt": "a long line of text\n" * 3000}, "over 50,000 bytes"),
        ({f"file{number}": "" for number in range(4)}, "touches 4 files"),
    ],
)
def test_what_the_app_cannot_do_is_left_to_a_person(app, hub, repo, monkeypatch, files, why):
    monkeypatch.setattr(pick, "MOST_FILES", 3)
    pull = hub.writer.open_pull(repo, "Change", files=files)
    hub.maintainer.merge(pull)
    app.ask(pull, "backport to 1.x")
    assert why in replies(pull)[0] and "git cherry-pick -x -m 1" in replies(pull)[0] and repo.check_runs == []


def test_copied_words_close_nothing_and_call_nobody(app, hub, repo):
    pull = hub.stranger.open_pull(repo, "Fixes #7, cc @eve", "Closes #8", files={"app.txt": fixed(TEXT)})
    credit = "Co-authored-by: bot <1+bot[bot]@users.noreply.github.com>"
    hub.maintainer.merge(pull, "squash", f"Fix #7\n\nResolves: acme/widgets#9, says @acme/all\n\n{credit}")
    for words in ("backport to 1.x", "revert this"):
        opened = approve(app, pull, words)
        written = f"{opened.title}\n{opened.body}\n{head(repo, opened.head).message}"
        assert "issue #7" in written and not re.search(r"(?i)(fix(es)?|closes|resolves):? \S*#|@eve|@acme", written)
    assert f"{credit}\nCountersign-Step" in head(repo, BRANCH).message


@pytest.mark.parametrize("fault", ["error", "error_after", "secondary_limit"])
def test_no_fault_makes_a_second_branch_or_pull_request(app, hub, repo, merged, fault):
    app.ask(merged, "backport to 1.x")
    faults = [hub.inject(fault, "POST", f"*/{what}", seconds=0.01) for what in ("git/commits", "git/refs", "pulls")]
    app.click(repo.check_runs[0])
    assert [each.hits for each in faults] == [1, 1, 1]
    assert (git_writes(hub).count("refs"), git_writes(hub).count("pulls")) == (1, 1)
    assert head(repo, BRANCH).parents == [repo.branches["1.x"]] and "**Done:**" in replies(merged)[0]


def test_labels_name_the_branches_when_the_command_does_not(app, hub, repo, merged):
    app.ask(merged, "/backport")
    assert "No branch was named" in replies(merged)[0]
    hub.maintainer.label(merged, "backport 2.x", "backport-needed")
    assert approve(app, merged, "/backport").base == "2.x" and len(repo.pulls) == 2


def test_an_automation_proposes_a_backport_and_tells_of_a_conflict(app, hub, repo, pull):
    app.configure(repo, "automations:\n  - {event: pull_request.merged, if: {label: bug}, request: backport to 1.x}")
    other = hub.writer.open_pull(repo, "Change", files={"README.md": "New\n"})
    hub.maintainer.push(repo, {"README.md": "Old\n"}, "1.x")
    for each in (pull, other):
        hub.maintainer.label(each, "bug")
        hub.maintainer.merge(each)
        app.settle()
    assert git_writes(hub) == [] and "git cherry-pick" in replies(other)[0]
    [check] = repo.check_runs
    app.click(check)
    assert repo.read("app.txt", BRANCH) == fixed(OLD)


def test_only_what_was_merged_can_be_reverted(app, hub, repo, pull):
    app.ask(pull, "revert this")
    hub.maintainer.close(pull)
    app.ask(pull, "backport to 1.x")
    assert "is not merged yet" in replies(pull)[0] and "closed without being merged" in replies(pull)[1]


def test_on_an_open_pull_request_the_backport_is_proposed_after_the_merge(app, hub, repo, pull):
    app.ask(pull, "backport to 1.x and 9.x")
    assert "once #1 is merged" in replies(pull)[0] and "There is no branch `9.x`" in replies(pull)[0]
    app.ask(pull, "backport to 2.x")
    assert repo.check_runs == []
    app.restart()
    hub.wait_for(lambda: repo.id in app.services.watched_repositories, 30)  # the first sweep fills this in
    hub.stranger.push(pull, {"test.txt": "tested\n"})
    hub.maintainer.merge(pull, "rebase")
    app.settle()
    assert len(repo.check_runs) == 2 and git_writes(hub) == []
    for check in list(repo.check_runs):
        app.click(check)
    assert [repo.read("test.txt", f"backport-1-to-{branch}") for branch in ("1.x", "2.x")] == ["tested\n"] * 2


def test_a_merge_and_its_backport_can_be_asked_for_together(app, hub, repo, pull):
    app.ask(pull, "squash and merge, then backport to 1.x")
    app.click(repo.check_runs[0])
    app.click(repo.check_runs[1])
    assert repo.read("app.txt", BRANCH) == fixed(OLD)


def test_a_model_proposes_a_backport_through_the_same_gate(agent, model, hub, repo, merged):
    call = ("backport_pull_request", {"branch": "1.x"})
    model.script = [[call, FINISH]]
    model.judge = rates("pr-author")
    agent.ask(merged, "the people on the old line need this fix too")
    assert git_writes(hub) == []
    [check] = repo.check_runs
    agent.click(check)
    assert repo.read("app.txt", BRANCH) == fixed(OLD)


def test_a_file_that_git_would_not_merge_by_lines_is_a_conflict(app, hub, repo, merged):
    hub.maintainer.push(repo, {".gitattributes": "*.txt -merge\n"}, "1.x")
    app.ask(merged, "backport to 1.x")
    assert "`app.txt`: both sides changed it, and `.gitattributes`" in replies(merged)[0] and not repo.check_runs
