"""Rate a request against each preset with a small local model, when no evaluator is at hand."""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from core.learning.embed import Vectors, embed
from core.workers.routing.repairs import fixes_a_failure, speaks_of_code

PRESETS = (
    "repo-explorer",
    "code-review",
    "issue-triage",
    "ci-ops",
    "security-audit",
    "release-manager",
    "discussion-moderator",
    "notification-inbox",
    "pr-author",
)
_FOR_CODE = ("repo-explorer", "code-review", "security-audit", "pr-author")
THREADS = ("issue", "pull", "discussion")
WEIGHTS = Path(__file__).with_name("local.npz")

_BUCKETS = 1 << 13
_MAX_CHARACTERS = 360
_MAX_PARTS = 4
# A rating is sure if one preset reaches _SURE, and no other passes _DOUBT. A mixed request is never sure.
_SURE = 0.9
_DOUBT = 0.1
# How much each kind of feature counts, beside the embedding and the spelling. The shipped weights depend on these.
_WORD_SCALE = 0.7
_CUE_SCALE = 0.4
_THREAD_SCALE = 0.5
# Where one part of a request ends and the next begins: punctuation, or "and" in several languages.
_JOINT = re.compile(r"[.?!;,]\s|[。，、]|\s(?:and|then|also|plus|[+&]|n|und|dann|y|e|et|puis|и)\s")
# Quoted lines, and clauses that say what not to do, name presets that are not wanted.
_UNWANTED = re.compile(
    r"^ ?>.*|(?:^|(?<=[.?!;,] )|(?<=but ))"
    r"(?:don['’]?t(?! forget)|do not(?! forget)|no need to|never ?mind) [^.?!;,:\n]*",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Rating:
    """Each preset's own probability of being needed, and whether to trust them without asking a larger model."""

    probabilities: dict[str, float]
    sure: bool


@dataclass(frozen=True)
class Model:
    """A softmax regression that names one preset for one part of a request."""

    cues: Sequence[str]  # groups of telling words, from cues.toml
    weights: Vectors  # a row for each feature, and a column for each preset

    def rate(self, text: str, on: str) -> Rating:
        text = gist(text)
        parts = _parts(text)
        texts = [text, *parts] if len(parts) > 1 else [text]
        odds = np.exp(features(texts, embed(texts), on, self.cues) @ self.weights)
        shares = odds / odds.sum(axis=1, keepdims=True)
        by_whole = shares[0]
        by_best_part = shares[1:].max(axis=0, initial=0)
        # Greetings and asides look like requests for repo-explorer, so only the whole request can call for that one.
        by_best_part[PRESETS.index("repo-explorer")] = 0
        # A preset is needed if the whole or any part calls for it.
        needed = 1 - (1 - by_whole) * (1 - by_best_part)
        is_repair = fixes_a_failure(text)
        if is_repair:  # the failure's words outweigh the verb, but it is the edit that was asked for
            needed[PRESETS.index("pr-author")] = 1
        may_be_an_edit = PRESETS[needed.argmax()] not in _FOR_CODE and speaks_of_code(text)
        sure = needed.max() >= _SURE and (needed > _DOUBT).sum() == 1 and not (is_repair or may_be_an_edit)
        return Rating(dict(zip(PRESETS, needed.tolist(), strict=True)), bool(sure))


def rate(text: str, on: str) -> Rating:
    """Rate a request made on an "issue", "pull" or "discussion"."""
    return _shipped().rate(text, on)


def rate_after(earlier: Sequence[str], text: str, on: str) -> Rating:
    """Rate a request that follows others. Unless it is clear by itself, it may need what those did."""
    own = rate(text, on)
    is_aside = own.probabilities["repo-explorer"] > _DOUBT  # as "yes, do that" seems
    if not earlier or (own.sure and not is_aside):
        return own
    ratings = [own, *(rate(words, on) for words in earlier)]
    return Rating({preset: max(each.probabilities[preset] for each in ratings) for preset in PRESETS}, sure=False)


def gist(text: str) -> str:
    """What is asked for, in lower case and without people's names. A long request keeps its two ends."""
    text = re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", text).lower()).strip()
    text = " ".join(re.sub(r"@[\w/-]+", "@someone", _UNWANTED.sub("", text)).split())
    half = _MAX_CHARACTERS // 2
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:half]} {text[-half:]}"


def _parts(text: str) -> list[str]:
    """At most _MAX_PARTS, of which the last takes all that is left."""
    parts = [part.strip() for part in _JOINT.split(text) if part.strip()]
    if len(parts) <= _MAX_PARTS:
        return parts
    last = _MAX_PARTS - 1
    return [*parts[:last], " ".join(parts[last:])]


def features(texts: Sequence[str], vectors: Vectors, on: str, cues: Sequence[str]) -> Vectors:
    """A row for each gist: meaning, words, spelling, cues and the kind of thread."""
    thread = [_THREAD_SCALE if kind == on else 0 for kind in THREADS]
    rows = []
    for text, vector in zip(texts, vectors, strict=True):
        words = re.findall(r"\w+|[?#@]", re.sub(r"\d+", "0", text))  # all numbers count as the same word
        pairs = [f"{first} {second}" for first, second in pairwise(["^", *words])]
        line = f" {' '.join(words)} "
        cued = [_CUE_SCALE if _pattern(group).search(line) else 0 for group in cues]
        wording = _WORD_SCALE * _hashed(words + pairs)
        spelling = _hashed(_letter_runs(words))
        rows.append(np.concatenate([vector, wording, spelling, cued, thread]))
    return np.array(rows, np.float32)


def _letter_runs(words: list[str]) -> list[str]:
    """Every run of three to five letters, which a misspelt word still shares with the right one."""
    runs = []
    for word in words:
        padded = f" {word} "
        for length in (3, 4, 5):
            runs += [padded[start : start + length] for start in range(len(padded) - length + 1)]
    return runs


def _hashed(terms: list[str]) -> Vectors:
    """A unit vector that marks each term's hash."""
    row = np.zeros(_BUCKETS, np.float32)
    row[[zlib.crc32(term.encode()) % _BUCKETS for term in terms]] = 1
    row /= max(row.sum(), 1) ** 0.5
    return row


@cache
def _pattern(group: str) -> re.Pattern[str]:
    """Matches any of a group's cues at the start of a word. In a cue, `_` stands for a space."""
    # Chinese, Japanese and Korean words, whose characters start at U+3040, do not begin at a space.
    cues = [cue if cue >= "\u3040" else f" {cue}" for cue in group.split()]
    return re.compile("|".join(re.escape(cue.replace("_", " ")) for cue in cues))


@cache
def _shipped() -> Model:
    with np.load(WEIGHTS) as stored:
        return Model(stored["cues"].tolist(), stored["weights"].astype(np.float32))
