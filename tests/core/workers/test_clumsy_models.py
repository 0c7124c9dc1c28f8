"""Slips that a model makes, and what it or the thread is told of them."""

import pytest

from core.errors import Problem
from core.tools import syntax
from core.tools.file_changes import Change
from tests.core.workers.scripts import FINISH, answer, published, rates


def test_an_answer_given_as_a_comment_and_as_closing_words_is_posted_once(agent, model, hub, issue):
    words = "Set `debug` to true."
    model.script, model.judge = [[("add_issue_comment", {"body": words}), *answer(words)]], rates("issue-triage")
    agent.ask(issue, "answer their question")
    assert published(hub).count(words) == 1


def test_a_search_that_cannot_match_says_why(agent, model, issue):
    searches = [{"query": "def\nreturn"}, {"query": "def", "path": "lib"}, {"query": "absent", "path": "src"}]
    model.script, model.judge = [[("search_code", each) for each in searches], [FINISH]], rates("repo-explorer")
    agent.ask(issue, "where is the widget defined?")
    lines, no_path, no_match = (message["content"] for message in model.chats[-1].messages[-3:])
    assert "within one line" in lines and "No searchable file has that path" in no_path and no_match == '{"items":[]}'


@pytest.mark.parametrize(("path", "text"), [("tests/test_new.py", "def (\n"), ("new.json", '{"a": NaN}')])
def test_a_new_file_must_parse(path, text):
    with pytest.raises(Problem, match="is not valid"):
        syntax.require_valid_syntax([Change(None, path, None, text)])


def test_new_templates_dialects_and_fixtures_need_not_parse():
    files = {
        "chart.yaml": "{{- if .a }}\na: 1\n",
        "tsconfig.json": "{} // why",
        "tests/fixtures/cut.json": "{",
        "pkg/__init__.py": "",
    }
    syntax.require_valid_syntax(Change(None, path, None, text) for path, text in files.items())
