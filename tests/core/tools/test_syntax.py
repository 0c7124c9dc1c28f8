"""Which files must parse after an edit, and what the approver is told of the others."""

import pytest

from core.errors import Problem
from core.tools.file_changes import Change
from core.tools.syntax import check
from core.tools.syntax.check import check_syntax
from tests.core.workers.scripts import FINISH, rates


def new(path, text):
    return Change(None, path, None, text)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [("a.json", "\ufeff{}", "{,}"), ("a.YML", "a: !Ref b\n---\nc: 1\n", "a: [\n"), ("a.toml", "a = 1\n", "a = \n")],
)
def test_a_file_that_parsed_must_still_parse(path, before, after):
    with pytest.raises(Problem, match="no longer valid"):
        check_syntax([Change(path, path, before, after)])


@pytest.mark.parametrize(
    "change",
    [
        new("new.json", '{"a": NaN}'),
        new("tests/test_invalid_input.py", "def (\n"),
        new("src/invalid.py", "text = f'{{'\ndef (\n"),
        new("action.yml", "a: ${{ b }}\nc: [\n"),
        Change("pkg/__init__.py", "pkg/__init__.py", "", "def (\n"),
        Change("a.yml", "a.json", "a: 1\n", "a: 2\n"),
    ],
)
def test_a_new_file_must_parse(change):
    with pytest.raises(Problem, match="is not valid"):
        check_syntax([change])


def test_what_did_not_parse_before_passes():
    passing = [
        ("tsconfig.json", "{} // one", "{} // two"),
        ("chart.yaml", "{{- if .a }}\na: 1\n", "{{- if .b }}\na: 1\n"),
        ("two.py", "print 1\n", "print 2\n"),
        ("warns.py", "a = 1\n", "a = '\\d'\nraise SystemExit(1)\n"),
    ]
    assert check_syntax(Change(path, path, before, after) for path, before, after in passing) == []


def test_new_templates_dialects_and_fixtures_pass_with_a_warning():
    files = {
        "chart.yaml": "{{- if .a }}\na: 1\n",
        "templates/app.py": "import {{ name }}\n",
        "tsconfig.json": "{} // why",
        "tests/data/cut.json": "{",
        "tests/bad_indent.py": " a = 1\n",
        "deep.json": "[" * 100_000,
    }
    warnings = check_syntax(new(path, text) for path, text in files.items())
    assert sorted(warning.split("`")[1] for warning in warnings) == sorted(files)


@pytest.mark.parametrize(
    ("path", "patience", "told"),
    [("tests/fixtures/cut.json", 10, "is not valid JSON"), ("cut.json", 0, "could not be checked")],
)
def test_the_approver_is_warned(agent, model, repo, issue, monkeypatch, path, patience, told):
    monkeypatch.setattr(check, "PATIENCE", patience)
    model.script = [
        [("edit_files", {"branch": "work", "message": "Add", "edits": [{"path": path, "new": "{"}]}), FINISH]
    ]
    model.judge = rates("pr-author")
    agent.ask(issue, "add that file")
    assert told in repo.check_runs[0].summary
    agent.click(repo.check_runs[0])
    assert repo.read(path, "work") == "{"
