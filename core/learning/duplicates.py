"""Find the issues most like a given one, by the rare words that they share and by meaning."""

import re
import threading
import zlib
from array import array
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from core.learning.embed import DIMENSIONS, Vectors

LIKELY_DUPLICATE = 0.5
RELATED = 0.25  # worth a look, for someone who asked

_MEANING_SHARE = 0.25  # of a score, which comes from the embeddings; shared words give the rest
_BUCKETS = 1 << 18  # a term is the hash of a word, below this number, so there is no vocabulary to keep
_BLOCK = 5000  # issues scored at a time, which bounds the memory that a query takes
_MAX_BODY = 4000  # characters
_TITLE_WEIGHT = 3  # a word in the title counts this many times
_MAX_COUNT = 255  # of one term in one issue, so that it fits in a byte
_BYTES_PER_TERM = 5  # four for the term, and one for its count
_BYTES_PER_ISSUE = DIMENSIONS + 100  # its vector, and roughly what its number and length take
# No component of a MiniLM unit vector comes near a half, so one signed byte holds it in steps of 1/254.
_VECTOR_SCALE = 254

_WORD = re.compile(r"\w{1,80}(?:[.-]\d{1,10}){0,4}")  # versions and CVE ids stay whole
# The parts of an identifier: an acronym, a word, a number, or one Chinese or Japanese character.
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[\u3040-\u9fff]")


class Match(NamedTuple):
    number: int
    score: float  # 0 to 1


class Index:
    """One repository's issues, in flat arrays that hold no text. A lower number is older. Threads may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: set[int] = set()
        self._numbers = array("q")  # one for each issue
        self._lengths = array("i")  # how many terms each issue has
        self._terms = array("i")  # every issue's terms, one issue after another
        self._counts = bytearray()  # how often each of those terms occurs in its issue
        self._vectors = bytearray()  # DIMENSIONS bytes for each issue

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def nbytes(self) -> int:
        """Roughly the memory held, for bounding a cache of indexes."""
        return _BYTES_PER_TERM * len(self._terms) + _BYTES_PER_ISSUE * len(self)

    def add(self, number: int, title: str, body: str, vector: Vectors) -> None:
        """Add an issue, or replace the one with this number."""
        self.put(number, pack(title, body, vector))

    def put(self, number: int, packed: bytes) -> None:
        """Like `add`, from what `pack` gave. Empty bytes remove the issue."""
        length = (len(packed) - DIMENSIONS) // _BYTES_PER_TERM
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
        terms = _terms(title, body)
        with self._lock:
            if not self._numbers:
                return []
            numbers = np.array(self._numbers)
            by_meaning = self._meaning_scores(vector)
            by_words = self._word_scores(terms)
        scores = (_MEANING_SHARE * by_meaning + (1 - _MEANING_SHARE) * by_words).clip(0, 1).round(4)
        wanted = np.full(len(numbers), True)
        if skip is not None:
            wanted &= numbers != skip
        if before is not None:
            wanted &= numbers < before
        numbers = numbers[wanted]
        scores = scores[wanted]
        best_first = np.lexsort((numbers, -scores))
        return [Match(int(numbers[row]), float(scores[row])) for row in best_first[:limit]]

    def _remove(self, number: int) -> None:
        if number not in self._known:
            return
        row = int(np.argmax(np.array(self._numbers) == number))
        start = int(np.sum(self._lengths[:row]))
        end = start + self._lengths[row]
        del self._terms[start:end]
        del self._counts[start:end]
        del self._vectors[row * DIMENSIONS : (row + 1) * DIMENSIONS]
        del self._numbers[row]
        del self._lengths[row]
        self._known.remove(number)

    def _meaning_scores(self, vector: Vectors) -> Vectors:
        """Each issue's cosine with the vector. Unlike `@`, einsum makes no copy of all the bytes as floats."""
        stored = np.frombuffer(self._vectors, np.int8).reshape(-1, DIMENSIONS)
        return np.asarray(np.einsum("ij,j->i", stored, vector.reshape(DIMENSIONS)) / _VECTOR_SCALE)

    def _word_scores(self, terms: Counter[int]) -> NDArray[np.float64]:
        """Each issue's TF-IDF cosine with the terms. The weights are worked out anew, so adding an issue is cheap.

        scikit-learn's TfidfTransformer gives the same scores, but takes twice as long, since it reweighs every entry.
        """
        rarity = self._rarity()
        asked = np.zeros(_BUCKETS, np.float32)
        asked[list(terms)] = 1 + np.log(np.minimum(list(terms.values()), _MAX_COUNT))
        asked *= rarity
        asked_length = np.linalg.norm(asked)
        # The issues' side of each product needs `rarity` too. It goes into these vectors, which are far smaller.
        for_products = asked * rarity
        for_lengths = rarity**2
        scores = []
        for block in self._frequency_blocks():
            products = block @ for_products
            block.data **= 2
            lengths = np.sqrt(block @ for_lengths)
            scores.append(products / (lengths * asked_length + 1e-9))  # an issue with no words has no length
        return np.concatenate(scores, dtype=np.float64)

    def _rarity(self) -> Vectors:
        """Each term's inverse document frequency.

        A word that every issue has, such as a template's, weighs next to nothing. Ten is added to the number of issues
        so that this does not happen among a handful of them, where any word is common.
        """
        holders = np.zeros(_BUCKETS, np.int64)  # how many issues have each term
        np.add.at(holders, np.frombuffer(self._terms, np.int32), 1)
        return np.log((len(self) + 10) / (holders + 1), dtype=np.float32)

    def _frequency_blocks(self) -> Iterator[sparse.csr_array]:
        """Matrices of `1 + log(count)`, with a row for each of _BLOCK issues and a column for each term."""
        terms = np.frombuffer(self._terms, np.int32)
        counts = np.frombuffer(self._counts, np.uint8)
        all_starts = np.cumsum(np.r_[0, self._lengths], dtype=np.int32)
        for row in range(0, len(self), _BLOCK):
            starts = all_starts[row : row + _BLOCK + 1]
            span = slice(starts[0], starts[-1])
            frequencies = np.log(counts[span], dtype=np.float32)
            frequencies += 1
            yield sparse.csr_array((frequencies, terms[span], starts - starts[0]), shape=(len(starts) - 1, _BUCKETS))


def pack(title: str, body: str, vector: Vectors) -> bytes:
    """An issue's vector, counts and terms. These bytes are stored, so a change to them needs a migration."""
    terms = _terms(title, body)
    meaning = (vector.reshape(DIMENSIONS) * _VECTOR_SCALE).round().clip(-127, 127).astype(np.int8)
    counts = bytes(min(count, _MAX_COUNT) for count in terms.values())
    return meaning.tobytes() + counts + array("i", terms).tobytes()


def vector_of(packed: bytes) -> Vectors:
    return np.frombuffer(packed, np.int8, DIMENSIONS).astype(np.float32) / np.float32(_VECTOR_SCALE)


def _terms(title: str, body: str) -> Counter[int]:
    body = " ".join(body.split())[:_MAX_BODY]
    words = _WORD.findall(title) * _TITLE_WEIGHT + _WORD.findall(body)
    return Counter(chain.from_iterable(map(_terms_of_word, words)))


@lru_cache(maxsize=20_000)
def _terms_of_word(word: str) -> tuple[int, ...]:
    """The hashes of a word and of its parts, so that `NullPointerException` matches "null pointer"."""
    parts = _PART.findall(word)
    spellings = [word, *parts] if len(parts) > 1 else [word]
    return tuple(zlib.crc32(spelling.lower().encode()) % _BUCKETS for spelling in spellings)
