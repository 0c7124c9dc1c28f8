"""The patterns of `if.paths` and `if.base`."""

import json
import time

import pytest

from core.text.path_patterns import selects_branch, selects_path
from tests.harness import replies


def automate(app, repo, conditions):
    """One rule for each condition, which adds the label that is its key."""
    rules = [
        {"event": "pull_request.opened", "request": f"label {label}", "if": condition}
        for label, condition in conditions.items()
    ]
    app.configure(repo, json.dumps({"automations": rules}))
    app.settle()


def test_globstars_exclusions_and_braces(app, hub, repo):
    conditions = {
        "bug": {"paths": ["**/api/**/*.py"]},
        "enhancement": {"paths": ["**", "!docs/**"]},
        "documentation": {"paths": "*.{md,rst}"},
        "question": {"base": ["!{main,next}"]},
    }
    automate(app, repo, conditions)
    hub.maintainer.push(repo, {"old": "1"}, "1.x")
    code = hub.writer.open_pull(repo, "Code", files={"server/api/users.py": "1"})
    docs = hub.writer.open_pull(repo, "Docs", files={"docs/use.rst": "1"}, base="1.x")
    app.settle()
    assert (sorted(code.labels), sorted(docs.labels)) == (["bug", "enhancement"], ["documentation", "question"])


@pytest.mark.parametrize("pattern", ["{1..999999999}", "{a,b}" * 19, "**/a/" * 19])
def test_a_pattern_with_too_many_alternatives_is_a_mistake_in_the_config(app, repo, issue, pattern):
    automate(app, repo, {"bug": {"paths": [pattern]}})
    app.ask(issue, "label bug")
    assert "alternatives" in replies(issue)[0]


@pytest.mark.parametrize(
    ("patterns", "selected", "others"),
    [
        (["docs/"], ["docs/a/b.md", "docs"], ["docsify/b.md", "a/docs/b.md"]),
        (["./src/**"], ["src/a/b.py", "src/.env"], ["a/src/b.py", "src"]),
        (["/src/*.py"], ["src/a.py", "src/a/b.py"], ["src/a.pyi", "SRC/a.py"]),
        (["**/*.md"], ["b.md", ".github/a/b.md"], ["b.mdx"]),
        (["**/api/**/*.py"], ["api/a.py", "api/v1/a.py", "a/api/b.py"], ["myapi/a.py"]),
        (["**/tests"], ["tests/a.py", "a/tests/b.py"], ["contests/a.py"]),
        (["{docs,src/{a,b}}"], ["docs/x", "src/b/x"], ["src/c/x"]),
        (["!docs", "!*.md"], ["src/a.py"], ["docs/a.py", "src/a.md"]),
        (["src", "!src/gen", "src/gen/keep.py"], ["src/a.py", "src/gen/keep.py"], ["src/gen/a.py", "b.py"]),
        (["v[0-9]/?.c", r"app/\[id\]", r"\!a"], ["v1/a.c", "app/[id]/x", "!a"], ["vx/a.c", "app/i/x"]),
        (["app/(shop)/*", "{{name}}/a", "[", "c++"], ["app/(shop)/a", "{{name}}/a", "[", "c++/a"], ["app/shop/a"]),
    ],
)
def test_paths(patterns, selected, others):
    assert [path for path in selected + others if selects_path(patterns, path)] == selected


def test_a_branch_is_not_a_folder():
    assert selects_branch(["release/**"], "release/1/x") and selects_branch(["rel*"], "release/1")
    assert not selects_branch(["release"], "release/1")


@pytest.mark.parametrize("pattern", ["*a" * 49 + "b", "*?" * 49 + "b", "*[ab]" * 19 + "c", "**/a/" * 6 + "b", "{" * 99])
def test_no_pattern_backtracks_for_long(pattern):
    started = time.process_time()
    assert not selects_path([pattern], "a/" * 2000 + "a")
    assert time.process_time() - started < 1
