"""What a label means by its name: it is protected, blocks a merge, starts one, or keeps a thread open."""

import re
import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from core.domain.config import Config
from core.text.outbound import code
from core.text.stale_labels import exempts_from_stale

# Patterns for the labels by which projects exempt a thread from being closed.
KEEP_OPEN = [
    *("pinned", "security", "frozen", "evergreen", "long term", "exempt"),
    *("keep", "keep open", "keep alive", "stay open", "leave open"),
    *("do not close", "don't close", "never close", "no close", "no auto close", "do not auto close"),
]
# Patterns for those of the protected labels on which other tools merge.
STARTS_A_MERGE = [
    *("*merge*", "land*", "ship*", "commit queue*", "bors*", "autosubmit", "autosquash"),
    *("auto-approve*", "lgtm", "approved"),
]
# Patterns for labels that say where a thread stands, and nothing of what it changes.
WORKFLOW = [
    *("^needs*", "waiting*", "awaiting*", "^pending*", "^ready*", "^status*", "^lifecycle*", "^size*"),
    *("stale", "triage", "triaged", "in progress", "in review", "under review", "reviewed", "changes requested"),
    *("^cla", "^cla signed", "^cla yes", "^cla no", "cncf cla*", "^dco*", "priority*", "^p?", "release note*"),
    *("good first issue", "help wanted", "first time contributor", "hacktoberfest*", "^released", "^merged"),
]
# Patterns for labels that say that a thread waits for someone's next step.
WAITS_FOR_SOMEONE = [
    *("needs*", "^need*", "wait*", "await*", "pending*", "*needed", "*required", "*requested", "missing info*"),
    *("author", "author action", "author feedback", "more info*", "question", "incomplete", "no response"),
    *("in progress", "wip", "stale"),
]


def is_protected(label: str, patterns: Iterable[str]) -> bool:
    """Whether a label fits one of the patterns: in any case, with any separators, and behind any prefix or emoji.

    A pattern that starts with `^` allows no prefix.
    """
    return _is_protected(label, tuple(patterns))


@lru_cache(maxsize=1024)
def _is_protected(label: str, patterns: tuple[str, ...]) -> bool:
    text = unicodedata.normalize("NFKC", label).casefold()
    wholes = set()
    endings = set()  # `status: on hold` gives "statusonhold", "onhold" and "hold"
    for spelling in (text, re.sub(r":[\w+-]+:", " ", text)):  # with and without emoji such as :rocket:
        words = re.findall(r"[^\W_]+", spelling)
        wholes.add("".join(words))
        endings |= {"".join(words[start:]) for start in range(len(words))}
    for pattern in (unicodedata.normalize("NFKC", each).casefold() for each in patterns):
        squeezed = re.sub(r"[^\w*?]|_", "", pattern)
        candidates = wholes if pattern.startswith("^") else endings
        if fnmatchcase(text, pattern) or any(fnmatchcase(candidate, squeezed) for candidate in candidates):
            return True
    return False


def spares(label: str, config: Config, idle: bool) -> bool:
    """Whether the label speaks against closing a thread. More labels do if it is closed for being idle."""
    patterns = [*KEEP_OPEN, *config.blocking_labels]
    if idle:
        patterns += config.protected_labels
    return exempts_from_stale(label) or is_protected(label, patterns)


def is_about_workflow(config: Config, label: str) -> bool:
    patterns = [*WORKFLOW, *config.protected_labels, *config.blocking_labels]
    return is_protected(label, patterns) or exempts_from_stale(label)


def says_whose_turn_it_is(label: str) -> bool:
    return is_protected(label, WAITS_FOR_SOMEONE)


def blocks_among(config: Config, labels: Iterable[str]) -> list[str]:
    return [label for label in labels if is_protected(label, config.blocking_labels)]


def has_a_block(config: Config, labels: Iterable[str]) -> bool:
    return bool(blocks_among(config, labels))


def starts_a_merge(config: Config, label: str) -> bool:
    return is_protected(label, config.protected_labels) and is_protected(label, STARTS_A_MERGE)


def why_risky(config: Config, label: str, removing: bool) -> str:
    """Why adding or removing this label needs approval. Empty if it does not."""
    if is_protected(label, config.protected_labels) and not is_only_a_block(config, label):
        return f"The label {code(label)} can drive automation."
    if removing and is_protected(label, config.blocking_labels):
        return f"The label {code(label)} blocks merging."
    return ""


def is_only_a_block(config: Config, label: str) -> bool:
    """`not ready to merge` ends like a label that starts a merge. A list that the project wrote is taken as it is."""
    whole_names = [f"^{pattern.removeprefix('^')}" for pattern in config.blocking_labels]
    return "protected_labels" not in config.model_fields_set and is_protected(label, whole_names)
