"""Recognises the labels by which projects tell a pull request's size."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence

# The changed lines from which a pull request is S, M, L, XL and XXL. Below the first it is XS.
FROM_LINES = (10, 30, 100, 500, 1000)

_SPELLINGS = (
    "xs|x ?small|extra ?small|very small|tiny",
    "s|sm|small",
    "m|md|med|medium",
    "l|lg|large|big",
    "xl|x ?large|extra ?large|very large",
    "xxl|2xl|xx ?large|extra extra large|huge",
)
_LEAD = r"(?:(?:pr|pull request|diff|change|review) ?)?(?:size ?)?"
_SIZES = [re.compile(rf"(?P<lead>{_LEAD})(?:{words})(?P<tail> pr| size| change| diff)?") for words in _SPELLINGS]
_FEWEST_BARE = 3  # one label named `large` or `M` need not be about size


def size_labels(labels: Sequence[str]) -> dict[int, str]:
    """By size, from 0 for XS. Of several sets, one that names pull requests wins, then one that names size."""
    sets: dict[str, dict[int, str]] = {}
    for label in labels:
        text = re.sub(r"(?<![\w:]):[\w+-]+:", " ", unicodedata.normalize("NFKC", label).casefold())  # as `:ruler:`
        words = " ".join(re.findall(r"[^\W_]+", text))
        for size, pattern in enumerate(_SIZES):
            found = pattern.fullmatch(words)
            if found:
                name = f"{found['lead']} {found['tail'] or ''}".strip()
                sets.setdefault(name, {}).setdefault(size, label)
    if len(sets.get("", {})) < _FEWEST_BARE:
        sets.pop("", None)
    if not sets:
        return {}

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        count = len(sets[name])
        return count > 1, "pr" in name or "pull" in name, bool(name), count

    return sets[max(sets, key=rank)]


def label_for(lines: int, labels: dict[int, str]) -> str:
    """The label of the nearest size that the repository has, and of two the larger."""
    size = bisect_right(FROM_LINES, lines)
    return labels[min(labels, key=lambda other: (abs(other - size), -other))]
