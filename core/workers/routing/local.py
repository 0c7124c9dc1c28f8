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
THREADS = ("issue", "pull", "discussion")
WEIGHTS = Path(__file__).with_name("local.npz")

_BUCKETS = 1 << 13
_MAX_CHARACTERS = 360
_MAX_PARTS = 4
_SURE = 0.9
_DOUBT = 0.1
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

    cues: Sequence[str]
    weights: Vectors

    def rate(self, text: str, on: str) -> Rating:
        text = plain(text)
        parts = [part.strip() for part in _JOINT.split(text) if part.strip()]
        parts = [*parts[: _MAX_PARTS - 1], " ".join(parts[_MAX_PARTS - 1 :])] if len(parts) > _MAX_PARTS else parts
        texts = [text, *parts] if len(parts) > 1 else [text]
        odds = np.exp(features(texts, embed(texts), on, self.cues) @ self.weights)
        shares = odds / odds.sum(axis=1, keepdims=True)
        # A preset is needed if the whole or any part calls for it. Greetings and asides look like repo-explorer's.
        shares[1:, 0] = 0
        needed = 1 - (1 - shares[0]) * (1 - shares[1:].max(axis=0, initial=0))
        doubtful = (needed > _DOUBT) & (needed < _SURE)
        sure = needed.max() >= _SURE and not doubtful.any()
        return Rating(dict(zip(PRESETS, needed.tolist(), strict=True)), bool(sure))


def rate(text: str, on: str) -> Rating:
    """Rate a request made on an "issue", "pull" or "discussion"."""
    return _shipped().rate(text, on)


def plain(text: str) -> str:
    """What is asked for, in lower case and without people's names. A long request keeps its two ends."""
    text = re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", text).lower()).strip()
    text = " ".join(re.sub(r"@[\w/-]+", "@someone", _UNWANTED.sub("", text)).split())
    half = _MAX_CHARACTERS // 2
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:half]} {text[-half:]}"


def features(texts: Sequence[str], vectors: Vectors, on: str, cues: Sequence[str]) -> Vectors:
    """A row for each plain text: meaning, words, spelling, cues and the kind of thread."""
    thread = np.eye(len(THREADS))[THREADS.index(on)] * 0.5
    rows = []
    for text, vector in zip(texts, vectors, strict=True):
        words = re.findall(r"\w+|[?#@]", re.sub(r"\d+", "0", text))
        pairs = [f"{first} {second}" for first, second in pairwise(["^", *words])]
        spelling = [f" {word} "[at : at + n] for word in words for n in (3, 4, 5) for at in range(len(word) + 3 - n)]
        line = f" {' '.join(words)} "
        cued = [0.4 * bool(_pattern(group).search(line)) for group in cues]
        rows.append(np.concatenate([vector, 0.7 * _hashed(words + pairs), _hashed(spelling), cued, thread]))
    return np.array(rows, np.float32)


def _hashed(terms: list[str]) -> Vectors:
    row = np.zeros(_BUCKETS, np.float32)
    row[[zlib.crc32(term.encode()) % _BUCKETS for term in terms]] = 1
    row /= max(row.sum(), 1) ** 0.5
    return row


@cache
def _pattern(group: str) -> re.Pattern[str]:
    # Chinese, Japanese and Korean words do not begin at a space.
    cues = [cue if cue >= "\u3040" else f" {cue}" for cue in group.split()]
    return re.compile("|".join(re.escape(cue.replace("_", " ")) for cue in cues))


@cache
def _shipped() -> Model:
    with np.load(WEIGHTS) as stored:
        return Model(stored["cues"].tolist(), stored["weights"].astype(np.float32))
