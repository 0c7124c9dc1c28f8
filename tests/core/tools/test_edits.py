"""An edit changes no byte that it did not mean to."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from core.text.invisible import reveal
from core.tools.file_changes import Edit
from tests.core.tools.conftest import problem
from tests.core.workers.scripts import FINISH, rates

# By file: its bytes, `old`, `new`, and its bytes afterwards.
EDITS = {
    "mixed": ("a\r\nb\r\nc\r\nd\n", "b\nc\n", "B\nc\n", "a\r\nB\r\nc\r\nd\n"),
    "mixed-whole": ("a\r\nb\r\nc\r\nd\n", None, "a\nB\nc\nd\n", "a\r\nB\r\nc\r\nd\n"),
    "inserted": ("a\r\nb\nc\n", "a", "a\nz", "a\r\nz\r\nb\nc\n"),
    "from-a-line-end": ("a\r\nb\nc\r\n", "\nb", "\nB", "a\r\nB\nc\r\n"),
    "removed": ("a\nb\r\nc\n", "b\n", "", "a\nc\n"),
    "joined": ("a\r\nb\r\nc\n", "a\n", "a ", "a b\r\nc\n"),
    "exact": ("a\r\na\nb\n", "a\r\n", "A\r\n", "A\r\na\nb\n"),
    "lone-cr": ("a\rb\rc\r", "a␍b", "a␍B", "a\rB\rc\r"),
    "mark": ("\ufeffa\nb\n", None, "A\nb\n", "\ufeffA\nb\n"),
    "open-end": ("a\r\nb", None, "A\nb\n", "A\r\nb"),
    "closed-end": ("a\nb\n", None, "A\nb", "A\nb\n"),
    "only-the-end": ("a\r\nb", None, "a\nb\n", "a\r\nb\r\n"),
    "appended": ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
    "form-feed": ("a\n\f\nb\u2028c\n", None, "A\n⟨U+000C⟩\nb⟨U+2028⟩C\n", "A\n\f\nb\u2028C\n"),
    "spelt-out": ("⟨U+000C⟩\n\f\na\n", None, "⟨U+000C⟩\n⟨U+000C⟩\nA\n", "⟨U+000C⟩\n\f\nA\n"),
    "to-crlf": ("a\nb\n", None, "a\r\nb\r\n", "a\r\nb\r\n"),
}


def commit(agent, model, repo, issue, call):
    model.script, model.judge = [[call, FINISH]], rates("pr-author")
    agent.ask(issue, "please fix those files on a branch")
    agent.click(repo.check_runs[0])


def test_edit_files_keeps_every_other_byte(agent, model, hub, repo, issue):
    hub.maintainer.push(repo, {path: case[0] for path, case in EDITS.items()})
    edits = [{"path": path, "old": old, "new": new} for path, (_, old, new, _) in EDITS.items()]
    commit(agent, model, repo, issue, ("edit_files", {"branch": "fix", "message": "Fix", "edits": edits}))
    assert {path: repo.read(path, "fix") for path in EDITS} == {path: case[3] for path, case in EDITS.items()}


def test_a_whole_file_keeps_every_other_byte(agent, model, hub, repo, issue):
    agent.configure(repo, "include: [create_or_update_file]")
    hub.maintainer.push(repo, {"f": "\ufeffa\r\nb\r\n\fc\nd"})
    arguments = {"branch": "fix", "message": "Fix", "path": "f", "content": "a\nB\n⟨U+000C⟩c\nd\n"}
    commit(agent, model, repo, issue, ("create_or_update_file", arguments))
    assert repo.read("f", "fix") == "\ufeffa\r\nB\r\n\fc\nd"


@pytest.mark.parametrize("content", ["café\n".encode("latin-1"), "caf\n".encode("utf-16")])
def test_a_file_in_another_encoding_is_left_alone(world, content):
    world.hub.writer.push(world.repo, {"f": content})
    with problem("VALIDATION_FAILED"):
        world.plan("edit_files", branch="fix", message="Fix", edits=[{"path": "f", "old": "caf", "new": "tea"}])
    with problem("VALIDATION_FAILED"):
        world.plan("create_or_update_file", branch="fix", message="Fix", path="f", content="tea\n")


def test_a_mode_that_changed_while_the_edit_waited_is_kept(world):
    world.hub.writer.push(world.repo, {"a.sh": "a\n"}, "fix")
    action = world.plan("create_or_update_file", branch="fix", message="Fix", path="a.sh", content="b\n")
    later = world.hub.writer.push(world.repo, {"other": "x"}, "fix")
    world.github.amend(f"GET ~/git/trees/{later}", {"tree": {"mode": "100755"}})
    action.execute()
    assert world.github.writes[0][2]["tree"][0]["mode"] == "100755"


@given(
    rows=st.lists(
        st.tuples(st.text("ab \t\r\f\v\x85\u2028é", max_size=4), st.sampled_from(["\n", "\r\n"])), min_size=3
    ),
    mark=st.sampled_from(["", "\ufeff"]),
    has_final_newline=st.booleans(),
    is_whole=st.booleans(),
    change=st.sampled_from(["reword", "remove", "insert"]),
    data=st.data(),
)
def test_any_edit_of_what_a_model_read_changes_one_line(rows, mark, has_final_newline, is_whole, change, data):
    words = [f"<{number}{text}>" for number, (text, _) in enumerate(rows)]
    lines = [text + ending for text, (_, ending) in zip(words, rows, strict=True)]
    if not has_final_newline:
        lines[-1] = words[-1]
    at = data.draw(st.integers(1, len(rows) - 2))
    assume(change != "insert" or rows[at][1] == rows[at - 1][1])  # otherwise either ending would do

    def changed(some):
        middle = {"reword": [f"x{some[at]}"], "remove": [], "insert": ["new" + ending_of(some[at]), some[at]]}
        return [*some[:at], *middle[change], *some[at + 1 :]]

    def ending_of(line):
        return line.rpartition(">")[2]

    seen = [reveal(text) + "\n" for text in words]
    if is_whole:
        edit = Edit(path="f", new="".join(changed(seen)))
    else:
        start = data.draw(st.integers(0, at))
        old, new = ("".join(each[start:]).removesuffix("\n") for each in (seen, changed(seen)))
        edit = Edit(path="f", old=old, new=new)
    assert edit.applied(mark + "".join(lines)) == mark + "".join(changed(lines))
