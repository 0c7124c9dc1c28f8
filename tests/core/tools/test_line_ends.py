"""Edits that mean to change line ends, and files whose lines end in CR alone."""

from tests.core.tools.test_edits import commit
from tests.core.workers.scripts import FINISH, prompt, rates

# By file: its bytes, `old`, `new`, and its bytes afterwards.
EDITS = {
    "some-to-lf": ("a\r\nb\r\nc\r\n", "a\r\nb", "a\nb", "a\nb\r\nc\r\n"),
    "all-to-lf": ("a\r\nb\r\nc\n", "\r\n", "\n", "a\nb\nc\n"),
    "cr-lines": ("a\rb\rc\r", "a\nb", "a\nx\nb", "a\rx\rb\rc\r"),
    "cr-inserted": ("a\rb\r", "b", "b\nc", "a\rb\rc\r"),
    "cr-to-lf": ("a\rb\r", "a␍b␍", "a\nb\n", "a\nb\n"),
}


def test_line_ends_change_where_that_is_the_edit(agent, model, hub, repo, issue):
    hub.maintainer.push(repo, {path: case[0] for path, case in EDITS.items()})
    edits = [{"path": path, "old": old, "new": new} for path, (_, old, new, _) in EDITS.items()]
    commit(agent, model, repo, issue, ("edit_files", {"branch": "fix", "message": "Fix", "edits": edits}))
    assert {path: repo.read(path, "fix") for path in EDITS} == {path: case[3] for path, case in EDITS.items()}


def test_a_model_that_rewrites_a_crlf_file_with_lf_is_told_how_to_convert_it(agent, model, hub, repo, issue):
    hub.maintainer.push(repo, {"a.txt": "a\r\nb\r\n"})
    call = ("edit_files", {"branch": "fix", "message": "Use LF", "edits": [{"path": "a.txt", "new": "a\nb\n"}]})
    model.script = [[call], [FINISH]]
    model.judge = rates("pr-author")
    agent.ask(issue, "please convert that file to LF on a branch")
    assert "has CRLF line ends" in prompt(model.chats[-1])
