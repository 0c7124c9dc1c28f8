"""Learn a repository's labels from its history, and say when a prediction is sure enough to apply."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse, special
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from core.errors import Problem
from core.learning.embed import Vectors, embed

MIN_ISSUES = 30
MAX_ISSUES = 5000
MIN_USES = 5
MAX_LABELS = 200
PRECISION = 0.9
# A label's easy cases must not pay for applying it to doubtful ones.
MIN_PROBABILITY = 0.7
_RIDGE = 2.4

_NOISE = re.compile(r"<!--.*?(?:-->|$)|```.*?(?:```|$)|https?://\S+|[#*`|>=_-]{2,}", re.DOTALL)
_TOKEN = re.compile(r"\w+|[^\w\s]")
# The voices of questions, wishes and faults, which a short history is slow to teach word by word.
_VOICES = [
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


class Example(NamedTuple):
    """A past issue. A label that it lacks counts as one that does not fit it."""

    title: str
    body: str
    vector: Vectors
    labels: Set[str]


class Suggestion(NamedTuple):
    label: str
    probability: float
    sure: bool


@dataclass(frozen=True)
class Labeller:
    """One ridge regression for each label, calibrated on scores that left each issue out."""

    labels: list[str]
    thresholds: NDArray[np.float64]
    vocabularies: list[Any]
    weights: Vectors
    calibration: NDArray[np.float64]

    @property
    def nbytes(self) -> int:
        """Roughly the memory held, for bounding a cache of labellers."""
        return self.weights.nbytes + 150 * len(self.weights)

    def predict(self, title: str, body: str, vector: Vectors) -> list[Suggestion]:
        """Every label learned, likeliest first."""
        texts = _texts(title, body)
        words = [vocabulary.transform([texts]) for vocabulary in self.vocabularies]
        scores = _features(words, [texts], vector[None]) @ self.weights
        probabilities = _probabilities(scores, self.calibration)[0]
        return [
            Suggestion(self.labels[at], float(probabilities[at]), bool(probabilities[at] >= self.thresholds[at]))
            for at in np.argsort(-probabilities, kind="stable")
        ]


def embed_issues(issues: Sequence[tuple[str, str]]) -> Vectors:
    """A vector for each title and body, for the caller to store. The labeller and the duplicate index share it."""
    return embed([" ".join(f"{title}. {_NOISE.sub(' ', body)}".split()) for title, body in issues])


def learn(examples: Sequence[Example]) -> Labeller:
    """Learn from the last MAX_ISSUES examples, so pass the oldest first."""
    examples = examples[-MAX_ISSUES:]
    uses = Counter(label for example in examples for label in sorted(example.labels))
    labels = [label for label, count in uses.most_common() if MIN_USES <= count <= len(examples) - MIN_USES]
    labels = sorted(labels[:MAX_LABELS])
    labelled = sum(bool(example.labels) for example in examples)
    if labelled < MIN_ISSUES or not labels:
        cause = f"Triage learns from labelled issues. It needs {MIN_ISSUES}, and has {labelled}."
        if labelled >= MIN_ISSUES:
            cause = f"Triage needs a label that {MIN_USES} issues have and {MIN_USES} lack, and there is none."
        raise Problem("TOO_LITTLE_HISTORY", cause, "Until there are more, name the label, as in `label bug`.")
    truth = np.array([[label in example.labels for label in labels] for example in examples])
    texts = [_texts(example.title, example.body) for example in examples]
    vocabularies = [
        TfidfVectorizer(analyzer=terms, binary=True, min_df=2, max_features=most, dtype=np.float32)
        for terms, most in ((_title_terms, 10_000), (_body_terms, 30_000), (_line_terms, 10_000))
    ]
    words = [vocabulary.fit_transform(texts) for vocabulary in vocabularies]
    features = _features(words, texts, np.array([example.vector for example in examples]))
    weights, held_out = _ridge(features, truth)
    evidence = _evidence(held_out)
    fits = [LogisticRegression(C=30).fit(evidence[:, at], truth[:, at]) for at in range(len(labels))]
    calibration = np.array([[*fit.coef_[0], *fit.intercept_] for fit in fits])
    probabilities = _probabilities(held_out, calibration)
    thresholds = np.array([_threshold(*column) for column in zip(probabilities.T, truth.T, strict=True)])
    return Labeller(labels, thresholds, vocabularies, weights, calibration)


def _texts(title: str, body: str) -> tuple[str, str]:
    """The title, and the two ends of the body: the middle of a long one is mostly logs."""
    body = "\n".join(" ".join(line.split()) for line in body.lower().splitlines()).strip()
    return title.lower(), body if len(body) <= 4000 else f"{body[:3000]}\n{body[-1000:]}"


def _terms(text: str) -> list[str]:
    # The opening mark lets a first word count as such, and leaves no vocabulary empty.
    tokens = ["^", *_TOKEN.findall(text)]
    return tokens + [f"{first} {second}" for first, second in pairwise(tokens)]


def _title_terms(texts: tuple[str, str]) -> list[str]:
    return _terms(texts[0])


def _body_terms(texts: tuple[str, str]) -> list[str]:
    return _terms(texts[1])


def _line_terms(texts: tuple[str, str]) -> list[str]:
    """How the lines open, which tells the issue's template and the answers chosen in it."""
    return ["", *(" ".join(line.split()[:4]) for line in texts[1].splitlines())]


def _features(words: list[Any], texts: list[tuple[str, str]], vectors: Vectors) -> Any:
    voices = [
        [
            min(len(voice.findall(text)) / enough, 1) / 2
            for text, enough in ((title, 1), (_NOISE.sub(" ", body)[:2000], 3))
            for voice in _VOICES
        ]
        for title, body in texts
    ]
    intercept = np.full((len(texts), 1), 2.5)
    titles, bodies, lines = words
    dense = sparse.csr_matrix(np.hstack([vectors, voices, intercept]))
    return sparse.hstack([titles, bodies * 2**0.5, lines, dense], format="csr", dtype=np.float32)


def _ridge(features: Any, truth: NDArray[np.bool_]) -> tuple[Vectors, Vectors]:
    """All labels' weights, and each issue's scores as if it had been left out, from one matrix inverse."""
    count = len(truth)
    # Columns that many issues share multiply far faster as a dense block.
    common = features.getnnz(axis=0) > count / 25
    dense, rare = features[:, common].toarray(), features[:, ~common]
    gram = dense @ dense.T
    for start in range(0, count, 500):
        gram[start : start + 500] += (rare[start : start + 500] @ rare.T).toarray()
    gram[np.diag_indices(count)] += _RIDGE
    inverse = linalg.inv(gram.T, overwrite_a=True, assume_a="pos")
    dual = inverse @ truth.astype(np.float32)
    return features.T @ dual, truth - dual / inverse.diagonal()[:, None]


def _evidence(scores: Vectors) -> Vectors:
    """Each label's score beside its best rival's, so that calibration can learn whether labels exclude each other."""
    second, best = np.sort(np.pad(scores, ((0, 0), (0, 1))))[:, -2:].T[:, :, None]
    return np.stack([scores, np.where(scores == best, second, best)], axis=-1)


def _probabilities(scores: Vectors, calibration: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(special.expit((_evidence(scores) * calibration[:, :2]).sum(axis=-1) + calibration[:, 2]))


def _threshold(probabilities: NDArray[np.float64], truth: NDArray[np.bool_]) -> float:
    """The lowest probability from which the label was right often enough; infinite if there is none."""
    order = np.argsort(-probabilities)
    # Counting one extra miss keeps a short lucky streak from qualifying.
    precision = np.cumsum(truth[order]) / (np.arange(len(order)) + 2)
    enough = probabilities[order][precision >= PRECISION]
    return max(float(enough[-1]), MIN_PROBABILITY) if len(enough) else np.inf
