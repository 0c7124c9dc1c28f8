"""The rules of `.github/labeler.yml`, as actions/labeler applies them."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from core.config.labeler import read_labeler
from core.domain.labeler import QUANTIFIERS, Change, label
from core.errors import Problem


def fitting(text, *paths, head="topic", base="main", labels=()):
    return label(read_labeler(text.encode()), Change(paths, head, base, labels)).fitting


def rule(globs, quantifier="any-glob-to-any-file"):
    return yaml.safe_dump({"x": [{"changed-files": [{quantifier: globs}]}]})


@pytest.mark.parametrize(
    ("glob", "fits", "misses"),
    [
        ("*.md", "a.md", "docs/a.md"),
        ("**/*.md", "a.md", "a.mdx"),
        ("docs/**", "docs/.hidden/a", "docs"),
        ("docs", "docs", "docs/a"),
        ("**.js", "a.js", "src/a.js"),
        ("*.{js,ts}", "a.ts", "a.tsx"),
        ("v{1..3}/*", "v2/a", "v4/a"),
        ("src/!(*.test).js", "src/a.js", "src/a.test.js"),
        ("src/!(*.test).*", "src/a.js", "src/a.test.js"),
        ("**/!(test)/**", "test/unit/a", "test/a"),
        ("[!a-c][[:digit:]]", "d1", "b1"),
        ("+(a|b).c", "abba.c", "abc.c"),
        ("!docs/**", "src/a", "docs/a"),
        ("!!docs/**", "docs/a", "src/a"),
        ("app/\\[id\\]/*", "app/[id]/a", "app/i/a"),
        ("README*", "README.md", "readme.md"),
    ],
)
def test_globs(glob, fits, misses):
    assert (fitting(rule(glob), fits), fitting(rule(glob), misses)) == (["x"], [])


@pytest.mark.parametrize("glob", ["docs/", "./docs/*", "/docs/*", "#*", ""])
def test_globs_that_fit_no_file(glob):
    assert fitting(rule(glob), "docs/a", "#a") == []


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["src/a.c", "b.py"], [True, False, False, False]),
        (["src/a.c", "src/b.c"], [True, True, False, False]),
        (["src/a.py", "b.c"], [True, False, True, False]),
        (["src/a.py"], [True, True, True, True]),
        ([], [False] * 4),
    ],
)
def test_the_four_quantifiers(paths, expected):
    assert [bool(fitting(rule(["src/**", "**/*.py"], each), *paths)) for each in QUANTIFIERS] == expected


def test_bare_tests_join_the_first_any_and_groups_must_all_hold():
    text = """
    either: [{head-branch: ^fix}, {base-branch: ^release}]
    joined: [{any: [{head-branch: ^fix}]}, {base-branch: ^release}]
    both: [{any: [{head-branch: ^fix}]}, {any: [{base-branch: ^release}]}]
    every: [{all: [{head-branch: [^fix, (?<end>it)$]}]}]
    empty: [{all: []}]
    """
    assert fitting(text, "a", base="release") == ["either", "joined"]
    assert fitting(text, "a", head="fix-it", base="release") == ["either", "joined", "both", "every"]
    assert fitting(text, "a", head="fix-that") == ["either", "joined"]


def test_anchors_nested_lists_and_labels_that_are_spelt_alike():
    text = """
    go-lang: &rules [{changed-files: [{any-glob-to-any-file: &go ['*.go']}]}]
    golang: *rules
    1.10: [{changed-files: [{any-glob-to-any-file: [*go, '*.c']}]}]
    """
    assert fitting(text, "a.go") == ["go-lang", "golang", "1.10"]


def test_the_two_limits_hold_back_only_labels_by_files():
    rules = "a: &files [{changed-files: [{any-glob-to-any-file: '*'}]}]\nb: *files\nc: [{base-branch: main}]\n"
    assert fitting(rules + "max-files-changed: 1", "1") == ["a", "b", "c"]
    assert fitting(rules + "max-files-changed: 1", "1", "2") == ["c"]
    assert fitting(rules + "changed-files-labels-limit: 1", "1") == ["c"]
    assert fitting(rules + "changed-files-labels-limit: 1", "1", labels=["a"]) == ["a", "b", "c"]


def test_what_the_action_skips_is_skipped_and_named():
    text = "a:\n- changed-files: {any-glob-to-any-file: '*'}\nb:\n- color: red\n- base-branch: main"
    assert fitting(text, "1") == ["b"]
    assert [sentence.split(":")[0][-6:] for sentence in read_labeler(text.encode()).ignored] == ["line 2", "line 4"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("docs: docs/**", "older format"),
        ("docs: ['docs/**']", "older format"),
        ("docs: [{any: ['docs/**']}]", "older format"),
        ("docs: [{changed-files: [{any-glob: a}]}]", "not a key of `changed-files`"),
        ("max-files-changed: -1", "takes a count"),
        ("- docs", "not a mapping"),
        ("x: [{head-branch: '('}]", "cannot be used"),
        (rule("?" + "!(a)" * 30), "too many groups"),
        (rule("{1..999}"), "more than 256 alternatives"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(Problem, match=message):
        fitting(text, "a")


@pytest.mark.parametrize("text", [rule("+(a|aa|+(a))+(a|aa)b"), "x: [{head-branch: '^(a|aa)+(a|aa)+$'}]"])
def test_a_pattern_that_would_take_for_ever_is_stopped(text, monkeypatch):
    monkeypatch.setattr("core.text.expressions.SECONDS", 0.05)
    monkeypatch.setattr("core.text.minimatch.SECONDS", 0.05)
    with pytest.raises(Problem, match="took too long"):
        fitting(text, "a" * 200 + "cb", head="a" * 200 + "!")


KEYS = st.sampled_from(["any", "all", "changed-files", "head-branch", "max-files-changed", "x", *QUANTIFIERS])
PATTERNS = st.text("ab/*?!@+()[]{},.|\\-^1", max_size=12)
VALUES = st.recursive(st.none() | PATTERNS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner))


@given(VALUES, PATTERNS)
def test_any_file_gives_labels_or_a_problem(content, pattern):
    for text in (yaml.safe_dump({"x": content}), rule(pattern), yaml.safe_dump({"x": [{"head-branch": pattern}]})):
        try:
            assert fitting(text, "a/b") in ([], ["x"])
        except Problem as problem:
            assert problem.code == "CONFIG_INVALID"
