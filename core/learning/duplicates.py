"""Find the issues most like a given one, by the rare words that they share and by meaning."""

import re
import threading
import zlib
from array import array
from collections import Counter
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from core.learning.embed import DIMENSIONS, Vectors

LIKELY_DUPLICATE = 0.5
RELATED = 0.25  # worth a look, for someone who asked

_MEANING = 0.25  # the vectors' share of a score; the words have the rest
_BUCKETS = 1 << 18
_BLOCK = 5000  # issues scored at a time, since scoring takes more memory than they do
_MAX_BODY = 4000
_WORD = re.compile(r"\w{1,80}(?:[.-]\d{1,10}){0,4}")  # versions and CVE ids stay whole
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[\u3040-\u9fff]")


class Match(NamedTuple):
    number: int
    score: float  # 0 to 1


class Index:
    """One repository's issues, in flat arrays that hold no text. A lower number is older. Threads may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: set[int] = set()
        self._numbers = array("q")
        self._lengths = array("i")
        self._terms = array("i")
        self._counts = bytearray()
        self._vectors = bytearray()

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def nbytes(self) -> int:
        """Roughly the memory held, for bounding a cache of indexes."""
        return 5 * len(self._terms) + (DIMENSIONS + 100) * len(self)

    def add(self, number: int, title: str, body: str, vector: Vectors) -> None:
        """Add an issue, or replace the one with this number."""
        self.put(number, pack(title, body, vector))

    def put(self, number: int, packed: bytes) -> None:
        """Like `add`, from what `pack` gave. Empty bytes remove the issue."""
        length = (len(packed) - DIMENSIONS) // 5
        with self._lock:
            self._remove(number)
            if packed:
                self._numbers.append(number)
                self._known.add(number)
                self._lengths.append(length)
                self._vectors.extend(packed[:DIMENSIONS])
                self._counts.extend(packed[DIMENSIONS : DIMENSIONS + length])
                self._terms.frombytes(packed[DIMENSIONS + length :])

    def query(
        self,
        title: str,
        body: str,
        vector: Vectors,
        *,
        before: int | None = None,
        skip: int | None = None,
        limit: int = 10,
    ) -> list[Match]:
        """The best matches, oldest first among equals: only numbers below `before`, and never the number `skip`."""
        terms, vector = _terms(title, body), vector.reshape(DIMENSIONS)
        with self._lock:
            if not self._numbers:
                return []
            numbers = np.array(self._numbers)
            meaning = np.einsum("ij,j->i", np.frombuffer(self._vectors, np.int8).reshape(-1, DIMENSIONS), vector) / 254
            scores = (_MEANING * meaning + (1 - _MEANING) * self._word_scores(terms)).clip(0, 1).round(4)
        wanted = numbers != skip if skip is not None else np.full(len(numbers), True)
        if before is not None:
            wanted &= numbers < before
        numbers, scores = numbers[wanted], scores[wanted]
        return [Match(int(numbers[at]), float(scores[at])) for at in np.lexsort((numbers, -scores))[:limit]]

    def _remove(self, number: int) -> None:
        if number not in self._known:
            return
        row = int(np.argmax(np.array(self._numbers) == number))
        start = int(np.sum(self._lengths[:row]))
        span = slice(start, start + self._lengths[row])
        del self._terms[span], self._counts[span], self._vectors[row * DIMENSIONS : (row + 1) * DIMENSIONS]
        del self._numbers[row], self._lengths[row]
        self._known.remove(number)

    def _word_scores(self, terms: Counter[int]) -> NDArray[np.float64]:
        """TF-IDF cosines. Rarity is counted afresh for each query, so that adding an issue reweighs nothing."""
        columns, counts = np.frombuffer(self._terms, np.int32), np.frombuffer(self._counts, np.uint8)
        starts = np.cumsum(np.r_[0, self._lengths], dtype=np.int32)
        blocks = [starts[row : row + _BLOCK + 1] for row in range(0, len(self), _BLOCK)]
        holders = sum(np.bincount(columns[block[0] : block[-1]], minlength=_BUCKETS) for block in blocks)
        # A template's words weigh next to nothing, except among a handful of issues, where any word is common.
        rarity = np.log((len(self) + 10) / (holders + 1), dtype=np.float32)
        asked = np.zeros(_BUCKETS, np.float32)
        asked[list(terms)] = 1 + np.log(np.minimum(list(terms.values()), 255))
        asked *= rarity
        weighted, squared, length = asked * rarity, rarity**2, np.linalg.norm(asked)
        scores = []
        for block in blocks:
            span = slice(block[0], block[-1])
            weights = np.log(counts[span], dtype=np.float32)
            weights += 1
            issues = sparse.csr_array((weights, columns[span], block - block[0]), (len(block) - 1, _BUCKETS))
            shared = issues @ weighted
            issues.data **= 2
            scores.append(shared / (np.sqrt(issues @ squared) * length + 1e-9))
        return np.concatenate(scores, dtype=np.float64)


def pack(title: str, body: str, vector: Vectors) -> bytes:
    """An issue's vector, counts and terms. These bytes are stored, so a change to them needs a migration."""
    terms = _terms(title, body)
    # No part of a MiniLM unit vector comes near a half, so a byte holds it in steps of 1/254.
    meaning = (vector.reshape(DIMENSIONS) * 254).round().clip(-127, 127).astype(np.int8).tobytes()
    return meaning + bytes([count if count < 255 else 255 for count in terms.values()]) + array("i", terms).tobytes()


def vector_of(packed: bytes) -> Vectors:
    return np.frombuffer(packed, np.int8, DIMENSIONS).astype(np.float32) / np.float32(254)


def _terms(title: str, body: str) -> Counter[int]:
    words = _WORD.findall(title) * 3 + _WORD.findall(" ".join(body.split())[:_MAX_BODY])
    return Counter(chain.from_iterable(map(_buckets, words)))


@lru_cache(maxsize=20_000)
def _buckets(word: str) -> tuple[int, ...]:
    """A word and its parts, so that `NullPointerException` meets "null pointer"."""
    parts = _PART.findall(word)
    return tuple(zlib.crc32(term.lower().encode()) % _BUCKETS for term in [word, *(parts if len(parts) > 1 else ())])
