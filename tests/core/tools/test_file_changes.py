"""`edit_files` deletes and renames, checks syntax, and suggests on a fork."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import Problem
from core.tools.diff import unified
from core.tools.file_changes import Change, Edit, changes_from
from core.tools.suggestions import places_in, suggestions_for
from sandbox import git
from tests.core.workers.scripts import FINISH, rates
from tests.harness import replies

CODE = "".join(f"line_{number} = {number}\n" for number in range(1, 31))


@pytest.fixture
def propose(agent, model):
    """Has a model propose these edits, and returns what it was told if they were refused."""

    def propose(thread, *edits, branch="work"):
        call = ("edit_files", {"branch": branch, "message": "Tidy up", "edits": list(edits)})
        model.script, model.judge = [[call], [FINISH]], rates("pr-author")
        agent.ask(thread, "tidy the code up")
        return model.chats[-1].messages[-1]["content"]

    return propose


def test_files_are_deleted_and_renamed_in_one_commit(agent, hub, repo, issue, propose):
    script = git.with_mode("echo\n", git.EXECUTABLE)
    hub.maintainer.push(repo, {"old.bin": b"\xff\x00", "logo.png": b"\x89\xfe", "a.py": CODE, "run": script})
    propose(
        issue,
        {"path": "old.bin", "delete": True},
        {"path": "logo.png", "rename_to": "art/logo.png", "new": ""},
        {"path": "a.py", "rename_to": "b.py", "old": "= 30", "new": "= 0"},
        {"path": "run", "rename_to": "bin/run"},
    )
    [check] = repo.check_runs
    assert "`old.bin` (deleted)" in check.summary and "`b.py` (renamed from `a.py`)" in check.summary
    agent.click(check)
    files = repo.commits[repo.branches["work"]].files
    assert files.keys().isdisjoint(["old.bin", "logo.png", "a.py", "run"])
    assert files["art/logo.png"] == b"\x89\xfe" and files["b.py"].decode() == CODE.replace("= 30", "= 0")
    assert git.mode_of(files["bin/run"]) == git.EXECUTABLE


def test_lines_are_appended_to_a_file_that_exists(agent, hub, repo, issue, propose):
    hub.maintainer.push(repo, {"a.py": "a = 1\r\nb = 2"})
    assert "no file `b.py` to append to" in propose(issue, {"path": "b.py", "append": "c = 3"})
    assert "neither old nor new" in propose(issue, {"path": "a.py", "append": "c = 3", "new": "d = 4"})
    propose(issue, {"path": "a.py", "append": "\nc = 3", "old": "", "new": ""}, {"path": "a.py", "append": "d = 4\n"})
    agent.click(repo.check_runs[0])
    assert repo.commits[repo.branches["work"]].files["a.py"] == b"a = 1\r\nb = 2\r\n\r\nc = 3\r\nd = 4\r\n"


@given(st.text("a\r\n\ufeff"), st.text("b\n", min_size=1))
def test_appending_leaves_what_was_there(text, lines):
    after = Edit(path="a", append=lines).applied(text)
    assert after.startswith(text) and after.count("b") == lines.count("b") and after.endswith(("\r", "\n"))


def test_a_deletion_is_void_once_the_file_has_changed(agent, hub, repo, issue, propose):
    hub.maintainer.push(repo, {"a.py": CODE})
    propose(issue, {"path": "a.py", "delete": True})
    hub.maintainer.push(repo, {"a.py": "new = 1\n"})
    agent.click(repo.check_runs[0])
    assert "work" not in repo.branches and "void" in replies(issue)[0]


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        ({"path": "a.py", "rename_to": ".github/workflows/ci.yml"}, "is a workflow"),
        ({"path": ".github/countersign.yml", "delete": True}, "own config"),
        ({"path": "a.py", "old": "line_2 = 2", "new": "line_2 = (2"}, "no longer valid Python: `'(' was never closed"),
    ],
)
def test_a_refused_edit_goes_back_to_the_model(hub, repo, issue, propose, edit, why):
    hub.maintainer.push(repo, {"a.py": CODE})
    assert why in propose(issue, edit) and not repo.check_runs


def changed(*edits):
    return changes_from([Edit(**edit) for edit in edits], ["a", "b"], str.upper)


def test_edits_apply_in_order():
    assert changed({"path": "a", "rename_to": "c"}, {"path": "c", "rename_to": "a"}) == []
    assert changed({"path": "a", "delete": True}, {"path": "a", "new": "x"}) == [Change("a", "a", "A", "x")]
    assert changed({"path": "b", "delete": True}, {"path": "a", "rename_to": "b"}) == [
        Change("a", "b"),
        Change("b", None),
    ]
    for edit in ({"path": "a", "rename_to": "b"}, {"path": "c", "delete": True}):
        with pytest.raises(Problem):
            changed(edit)
    for edit in ({"path": "a"}, {"path": "a", "delete": True, "new": "x"}, {"path": "a", "old": "A", "rename_to": "c"}):
        with pytest.raises(ValueError, match=r"give new|stands alone"):
            changed(edit)


@pytest.fixture
def fork(hub, repo):
    hub.maintainer.push(repo, {"a.py": CODE})
    files = {"a.py": CODE.replace("line_5 = 5", "line_5 = 50")}
    return hub.stranger.open_pull(repo, "Five", files=files, branch="main", fork=True)


def test_on_a_fork_a_fix_waits_and_is_then_suggested(agent, repo, fork, propose):
    before = dict(repo.branches)
    propose(
        fork,
        {"path": "a.py", "old": "line_5 = 50\nline_6 = 6\n", "new": "line_5 = 55\n"},
        {"path": "a.py", "old": "line_29 = 29", "new": "line_29 = 0"},
        {"path": "b.py", "new": "more = 1\n"},
        branch="main",
    )
    [check] = repo.check_runs
    assert not fork.reviews and "line_5 = 55" in check.summary
    agent.click(check)
    [review], [comment] = fork.reviews, fork.review_comments
    assert (comment.path, comment.start_line, comment.line) == ("a.py", 5, 6)
    assert comment.body == "```suggestion\nline_5 = 55\n```"
    assert "+line_29 = 0" in review.body and "+more = 1" in review.body and repo.branches == before


def test_a_whole_file_is_suggested_too(agent, model, repo, fork):
    content = CODE.replace("line_5 = 5", "line_5 = 55")
    call = ("create_or_update_file", {"branch": "main", "path": "a.py", "content": content, "message": "Fix"})
    model.script, model.judge = [[call], [FINISH]], rates("pr-author")
    agent.ask(fork, "tidy the code up")
    agent.click(repo.check_runs[0])
    assert [comment.body for comment in fork.review_comments] == ["```suggestion\nline_5 = 55\n```"]


def test_suggestions_whose_answer_is_lost_are_posted_once(agent, hub, repo, fork, propose):
    propose(fork, {"path": "a.py", "old": "= 50", "new": "= 55"}, branch="main")
    hub.inject("error_after", "POST", "*/reviews")
    agent.click(repo.check_runs[0])
    assert len(fork.reviews) == 1 and "Done" in replies(fork)[0]


def test_suggestions_are_void_once_the_fork_has_moved(agent, hub, repo, fork, propose):
    propose(fork, {"path": "a.py", "old": "= 50", "new": "= 55"}, branch="main")
    hub.stranger.push(fork.fork, {"a.py": "other = 1\n"}, "main")
    agent.click(repo.check_runs[0])
    assert not fork.reviews and "void" in replies(fork)[0]


ROWS = st.lists(st.sampled_from(["a", "b", "c", "", "```"]), min_size=1, max_size=8)


@given(ROWS, ROWS)
def test_applying_the_suggestions_gives_the_edited_file(old, new):
    before, after = ("".join(f"{row}\n" for row in rows) for rows in (old, new))
    found = suggestions_for(unified(before, after), places_in(unified("", before)))
    rows = list(old)
    for suggestion in reversed(found):
        rows[suggestion.first - 1 : suggestion.last] = suggestion.body.split("\n")[1:-1]
    assert rows == (new if found else old)


def test_a_suggestion_that_would_have_to_be_defused_is_not_made():
    assert suggestions_for(unified("a\n", "b\n"), {1: 1})
    assert not suggestions_for(unified("a\n", "@dependabot merge\n"), {1: 1})
