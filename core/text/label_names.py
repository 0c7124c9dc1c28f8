"""Finds the repository's own label for a name as people type it."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from core.errors import Problem
from core.text.outbound import code
from core.text.title_patterns import fits

_LONGEST_NAME = 100  # characters that are shown, or searched for near matches
_MOST_LISTED = 8  # labels in one error
_EMOJI_CATEGORIES = ("So", "Sk", "Cf", "Me")  # symbols, skin tones, joiners and keycaps

# An emoji by its name, such as `:bug:`.
_SHORTCODE = re.compile(r"(?<![\w:]):[a-z0-9_+-]+:(?!:)")
# Only a prefix that sorts labels into groups may be left out. Any other, as in `won't fix: security`, says something.
_GROUPS = (
    "type|issue type|kind|category|cat|area|topic|component|comp|module|mod|package|pkg|scope|domain|subsystem|feature"
    "|lib|lang|language|os|platform|arch|browser|provider|service|team|sig|wg|priority|prio|pri|severity|sev|impact"
    "|size|effort|difficulty|complexity|status|state|stage|triage|lifecycle|resolution|semver|meta|issue|pr|tag|[a-z]"
)
# `[type] bug`, `type: bug`, `kind/bug` or `C-bug`.
_PREFIX = re.compile(
    rf"\[(?:{_GROUPS})\]|(?:{_GROUPS}) ?[:/]+|(?:[a-z]|type|kind|area|status) ?-"
    r"|do-not-merge/(?=hold$)"  # Prow's name for a hold
)
# What is ignored between words. A leading dash is not, as it may mean "remove", nor one between digits: 1-2 is not 12.
_SEPARATORS = re.compile(r"(?<=[^\d\s_:/-])[\s_:/-]+|(?<=\d)[\s_:/-]++(?!\d)|['’\[\]]")


class _Index(NamedTuple):
    """A repository's labels, under three keys that are ever more forgiving."""

    by_spelling: dict[str, list[str]]
    by_words: dict[str, list[str]]
    by_words_after_prefix: dict[str, list[str]]


def resolve(name: str, labels: Sequence[str]) -> str:
    """The one label that the name means."""
    found = matching(name, labels)
    if len(found) == 1:
        return found[0]
    if found:
        cause = f"{code(name[:_LONGEST_NAME])} fits several labels."
        raise Problem("AMBIGUOUS_LABEL", cause, f"Name one: {_listed(found)}.")
    raise unknown(name, labels)


def unknown(name: str, labels: Sequence[str]) -> Problem:
    name = name[:_LONGEST_NAME]
    cause = f"The label {code(name)} does not exist in this repository."
    if nearest := _nearest(name, labels) or _of_the_same_group(name, labels):
        return Problem("UNKNOWN_LABEL", cause, f"Use one that does, or create it first. Nearest: {_listed(nearest)}.")
    known = f" Its labels include {_listed(labels)}." if labels else ""
    return Problem("UNKNOWN_LABEL", cause, f"Use one that does, or create it first.{known}")


def matching(name: str, labels: Sequence[str]) -> list[str]:
    """The labels that fit best: as typed, else in any case, else by their words, else without their prefix."""
    if name in labels:
        return [name]
    index = _index(tuple(labels))
    key = _key(_words(name))
    found = index.by_spelling.get(_spelling(name)) or index.by_words.get(key) or index.by_words_after_prefix.get(key)
    return list(found or ())


def has_any(names: Sequence[str], labels: Sequence[str]) -> bool:
    """Whether one of the names means one of the labels. In a name, `*` matches anything."""
    return any(matching(name, labels) or any(fits(name, label) for label in labels) for name in names)


@lru_cache(maxsize=16)
def _index(labels: tuple[str, ...]) -> _Index:
    index = _Index({}, {}, {})
    for label in dict.fromkeys(labels):
        words = _words(label)
        _file_under(index.by_spelling, _spelling(label), label)
        _file_under(index.by_words, _key(words), label)
        if prefix := _PREFIX.match(words):
            _file_under(index.by_words_after_prefix, _key(words[prefix.end() :].strip()), label)
    return index


def _file_under(table: dict[str, list[str]], key: str, label: str) -> None:
    if key:
        table.setdefault(key, []).append(label)


def _spelling(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("\ufe0f", "").split())


def _words(name: str) -> str:
    """The name without its emoji, unless a shortcode is all that it has."""
    words = _spelling(name)
    if not words.isascii():
        words = "".join(char for char in words if unicodedata.category(char) not in _EMOJI_CATEGORIES)
    return _SHORTCODE.sub("", words).strip() or words.strip(": ")


def _key(words: str) -> str:
    return _SEPARATORS.sub("", words)


def _nearest(name: str, labels: Sequence[str]) -> list[str]:
    """Labels that are spelt like the name, then those that contain it."""
    index = _index(tuple(labels))
    known = index.by_words_after_prefix | index.by_words
    key = _key(_words(name))
    close = get_close_matches(key, known, n=3)
    if len(key) > 2:
        close += [other for other in known if key in other][:3]
    return list(dict.fromkeys(label for other in close for label in known[other]))


def _of_the_same_group(name: str, labels: Sequence[str]) -> list[str]:
    """For `area/typo`, the labels that start with `area/`."""
    prefix = _PREFIX.match(_words(name))
    return [label for label in labels if _words(label).startswith(prefix[0])] if prefix else []


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(code(label) for label in labels[:_MOST_LISTED])
