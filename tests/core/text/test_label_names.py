import pytest

from core.errors import Problem
from core.text.label_names import resolve

LABELS = [
    *["bug", "type: bug", "good first issue", "📚 Docs", ":rocket: perf", "kind/flake", "A-parser", "wontfix", "🔥"],
    *["C", "C#", "C++", "100%", "../x", "area/api", "team: api", "not-a-crash", "skip: ci", "1-2", "[Type] Task"],
]


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        *((label, label) for label in LABELS),
        *[("BUG", "bug"), ("Type:bug", "type: bug"), ("good-first\xa0 issue", "good first issue"), ("docs", "📚 Docs")],
        *[("🚀 perf", ":rocket: perf"), ("flake", "kind/flake"), ("parser", "A-parser"), ("won’t fix", "wontfix")],
        *[("c", "C"), ("c#", "C#"), ("c++", "C++"), ("task", "[Type] Task")],
    ],
)
def test_a_name_finds_its_label(typed, label):
    assert resolve(typed, LABELS) == label


@pytest.mark.parametrize("typed", ["nosuch", "", "🐛", "-bug", "bug?", "crash", "ci", "12", "100", "area/flake"])
def test_a_near_miss_is_not_guessed(typed):
    with pytest.raises(Problem, match="UNKNOWN_LABEL"):
        resolve(typed, LABELS)


def test_errors_name_the_candidates():
    with pytest.raises(Problem, match=r"UNKNOWN_LABEL.*`flaky`.*Nearest: `kind/flake`"):
        resolve("flaky", LABELS)
    with pytest.raises(Problem, match=r"AMBIGUOUS_LABEL.*`area/api`, `team: api`"):
        resolve("api", LABELS)
