"""Turn issues into the numbers from which labels are learned: their words, their tone and their embeddings."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from core.learning.embed import Vectors

# What is not prose: comments, code blocks, addresses, and runs of Markdown's punctuation.
_NOISE = re.compile(r"<!--.*?(?:-->|$)|```.*?(?:```|$)|https?://\S+|[#*`|>=_-]{2,}", re.DOTALL)
_TOKEN = re.compile(r"\w+|[^\w\s]")

# Signs of a question, a wish or a fault, and of who speaks. A short history is too little to learn them word by word.
_TONES = [
    re.compile(r"\?"),
    re.compile(
        r"\b(?:how (?:do|to|can|should)|is there|is it possible|what is|why|question|help|anyone|can i|thanks)\b"
    ),
    re.compile(
        r"\b(?:add|support|allow|feature|option|propos\w+|request|improve\w*|suggest\w*|enable|provide|implement\w*"
        r"|would be|should|could|consider|nice|useful)\b"
    ),
    re.compile(
        r"\b(?:bug|crash\w*|fail\w*|error|broken|wrong|incorrect\w*|regression|segfault|unexpected\w*|not work\w*"
        r"|doesn't|exception|assert\w*|leak)\b"
    ),
    re.compile(r"\b(?:i|my|me)\b"),
    re.compile(r"\b(?:we|our|us)\b"),
]

# How many characters of a body are used.
_BODY_START = 3000
_BODY_END = 1000
_BODY_FOR_TONE = 2000

# The regression penalises all weights alike, so a feature counts for more when it is scaled up.
_BODY_SCALE = 2**0.5
_TONE_SCALE = 0.5
_INTERCEPT = 2.5


class IssueText(NamedTuple):
    title: str
    body: str


class Vocabularies(NamedTuple):
    titles: TfidfVectorizer
    bodies: TfidfVectorizer
    line_openings: TfidfVectorizer


def without_noise(body: str) -> str:
    return _NOISE.sub(" ", body)


def issue_text(title: str, body: str) -> IssueText:
    """In lower case. A long body keeps only its two ends, since the middle is mostly logs."""
    lines = [" ".join(line.split()) for line in body.lower().splitlines()]
    body = "\n".join(lines).strip()
    if len(body) > _BODY_START + _BODY_END:
        body = f"{body[:_BODY_START]}\n{body[-_BODY_END:]}"
    return IssueText(title.lower(), body)


def fit_features(texts: Sequence[IssueText], vectors: Vectors) -> tuple[Vocabularies, sparse.csr_matrix]:
    """The vocabularies that these issues teach, and a row of features for each issue."""
    options = {"binary": True, "min_df": 2, "dtype": np.float32}
    vocabularies = Vocabularies(
        titles=TfidfVectorizer(analyzer=_title_terms, max_features=10_000, **options),
        bodies=TfidfVectorizer(analyzer=_body_terms, max_features=30_000, **options),
        line_openings=TfidfVectorizer(analyzer=_line_openings, max_features=10_000, **options),
    )
    words = [vocabulary.fit_transform(texts) for vocabulary in vocabularies]
    return vocabularies, _side_by_side(words, texts, vectors)


def features_of(vocabularies: Vocabularies, text: IssueText, vector: Vectors) -> sparse.csr_matrix:
    """The row of features for a new issue."""
    words = [vocabulary.transform([text]) for vocabulary in vocabularies]
    return _side_by_side(words, [text], vector[np.newaxis])


def _side_by_side(words: list[sparse.csr_matrix], texts: Sequence[IssueText], vectors: Vectors) -> sparse.csr_matrix:
    titles, bodies, line_openings = words
    tones = [_tones(text) for text in texts]
    intercept = np.full((len(texts), 1), _INTERCEPT)
    dense = sparse.csr_matrix(np.hstack([vectors, tones, intercept]))
    return sparse.hstack([titles, bodies * _BODY_SCALE, line_openings, dense], format="csr", dtype=np.float32)


def _tones(text: IssueText) -> list[float]:
    body = without_noise(text.body)[:_BODY_FOR_TONE]
    return _tone_strengths(text.title, enough=1) + _tone_strengths(body, enough=3)


def _tone_strengths(text: str, enough: int) -> list[float]:
    """A tone has its full strength once there are `enough` signs of it."""
    return [_TONE_SCALE * min(len(tone.findall(text)) / enough, 1) for tone in _TONES]


def _title_terms(text: IssueText) -> list[str]:
    return _words_and_pairs(text.title)


def _body_terms(text: IssueText) -> list[str]:
    return _words_and_pairs(text.body)


def _words_and_pairs(text: str) -> list[str]:
    # `^` pairs with the first word, to mark it as first. It also keeps the vocabulary of empty texts from being empty.
    tokens = ["^", *_TOKEN.findall(text)]
    return tokens + [f"{first} {second}" for first, second in pairwise(tokens)]


def _line_openings(text: IssueText) -> list[str]:
    """Each line's first words, which show the issue's template and the answers chosen in it."""
    openings = [" ".join(line.split()[:4]) for line in text.body.splitlines()]
    return ["", *openings]  # scikit-learn refuses an empty vocabulary
