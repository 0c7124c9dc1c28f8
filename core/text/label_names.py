"""Finds the repository's own label for a name as people type it."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache

from core.errors import Problem
from core.text.outbound import code

_SHORTCODE = re.compile(r"(?<![\w:]):[a-z0-9_+-]+:(?!:)")
# Only a prefix that sorts labels into groups may be left out. Any other, as in `won't fix: security`, says something.
_GROUPS = (
    "type|issue type|kind|category|cat|area|topic|component|comp|module|mod|package|pkg|scope|domain|subsystem|feature"
    "|lib|lang|language|os|platform|arch|browser|provider|service|team|sig|wg|priority|prio|pri|severity|sev|impact"
    "|size|effort|difficulty|complexity|status|state|stage|triage|lifecycle|resolution|semver|meta|issue|pr|tag|[a-z]"
)
_PREFIX = re.compile(rf"\[(?:{_GROUPS})\]|(?:{_GROUPS}) ?[:/]+|(?:[a-z]|type|kind|area|status) ?-")
# A leading dash may mean "remove", and 1-2 is not 12, so those separators count.
_SEPARATORS = re.compile(r"(?<=[^\d\s_:/-])[\s_:/-]+|(?<=\d)[\s_:/-]++(?!\d)|['’\[\]]")


def resolve(name: str, labels: Sequence[str]) -> str:
    """The one label that the name means."""
    found = matching(name, labels)
    if len(found) == 1:
        return found[0]
    if found:
        raise Problem("AMBIGUOUS_LABEL", f"{code(name[:100])} fits several labels.", f"Name one: {_listed(found)}.")
    raise unknown(name, labels)


def unknown(name: str, labels: Sequence[str]) -> Problem:
    cause = f"The label {code(name[:100])} does not exist in this repository."
    if nearest := _nearest(name[:100], labels):
        return Problem("UNKNOWN_LABEL", cause, f"Use one that does, or create it first. Nearest: {_listed(nearest)}.")
    known = f" Its labels include {_listed(labels)}." if labels else ""
    return Problem("UNKNOWN_LABEL", cause, f"Use one that does, or create it first.{known}")


def matching(name: str, labels: Sequence[str]) -> list[str]:
    """The labels that fit best: as typed, else in any case, else by their words, else without their prefix."""
    if name in labels:
        return [name]
    spelt, worded, unprefixed = _index(tuple(labels))
    key = _key(_words(name))
    return list(spelt.get(_spelling(name)) or worded.get(key) or unprefixed.get(key) or ())


@lru_cache(maxsize=16)
def _index(labels: tuple[str, ...]) -> tuple[dict[str, list[str]], ...]:
    tiers: tuple[dict[str, list[str]], ...] = ({}, {}, {})
    for label in dict.fromkeys(labels):
        words = _words(label)
        prefix = _PREFIX.match(words)
        keys = _spelling(label), _key(words), _key(words[prefix.end() :].strip()) if prefix else ""
        for tier, key in zip(tiers, keys, strict=True):
            if key:
                tier.setdefault(key, []).append(label)
    return tiers


def _spelling(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("\ufe0f", "").split())


def _words(name: str) -> str:
    """The name without its emoji, unless a shortcode is all that it has."""
    words = _spelling(name)
    if not words.isascii():
        words = "".join(char for char in words if unicodedata.category(char) not in ("So", "Sk", "Cf", "Me"))
    return _SHORTCODE.sub("", words).strip() or words.strip(": ")


def _key(words: str) -> str:
    return _SEPARATORS.sub("", words)


def _nearest(name: str, labels: Sequence[str]) -> list[str]:
    _, worded, unprefixed = _index(tuple(labels))
    known, key = unprefixed | worded, _key(_words(name))
    close = get_close_matches(key, known, n=3) + [other for other in known if len(key) > 2 and key in other][:3]
    return list(dict.fromkeys(label for other in close for label in known[other]))


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(code(label) for label in labels[:8])
