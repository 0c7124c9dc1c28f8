"""CODEOWNERS files, beyond the everyday ones that the commands' tests use."""

import time

import pytest

from core.errors import Problem
from core.text import code_owners
from core.text.code_owners import owners_of


@pytest.mark.parametrize(
    ("pattern", "owned", "others"),
    [
        ("logs", ["logs", "a/logs", "a/logs/b/c"], ["blogs", "logs.txt"]),
        ("logs/", ["logs/a", "a/logs/b"], ["logs"]),
        ("logs/**/", ["logs/a/b", "logs/a/b/c"], ["logs/a"]),
        ("/logs", ["logs", "logs/a"], ["a/logs"]),
        ("docs/*", ["docs/a", "docs/.a"], ["docs/a/b", "x/docs/a"]),
        ("**/a/**/b", ["a/b", "x/a/y/z/b/c"], ["a/xb"]),
        (r"my\ notes", ["my notes/a"], ["my"]),
        ("app/+(a|b)/{c,d}", ["app/+(a|b)/{c,d}"], ["app/a/c"]),
    ],
)
def test_patterns_are_read_as_git_reads_them(pattern, owned, others):
    assert [path for path in owned + others if owners_of(f"{pattern} @a", [path])] == owned


def test_a_line_that_github_passes_over_spoils_no_other():
    assert owners_of("*.py @a\nmy\\ file[ @b", ["x.py"]) == ["@a"]


def test_long_paths_do_not_make_a_rule_slow():
    paths = [f"{'src/test/data/' * 90}{number}.py.txt" for number in range(20)]
    started = time.thread_time()
    assert owners_of("**/src/**/test/**/data/**/*.py @a", paths) == []
    assert time.thread_time() - started < 1


def test_past_the_time_limit_it_is_refused(monkeypatch):
    monkeypatch.setattr(code_owners, "MOST_SECONDS", -1)
    with pytest.raises(Problem, match="Name the reviewers"):
        owners_of("* @a", ["x.py"])


def test_patterns_past_the_limit_of_memory_are_refused():
    with pytest.raises(Problem, match="too many wildcards"):
        owners_of(f"{'*?' * 500} @a\n" * 100, ["x.py"])


def test_the_last_rule_decides_however_long_the_file():
    rules = ["* @all", *(f"/part{number}/ @team{number}" for number in range(450)), "/part7/free/"]
    paths = ["part7/a", "part7/b", "part7/c", "part449/a", "part449/b", "part7/free/a", "other"]
    assert owners_of("\r\n".join(rules), paths) == ["@team7", "@team449", "@all"]
