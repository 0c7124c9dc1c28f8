"""Learn a repository's labels from its history, and say when a prediction is sure enough to apply."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse, special
from sklearn.linear_model import LogisticRegression

from core.errors import Problem
from core.learning.embed import Vectors, embed
from core.learning.label_features import Vocabularies, features_of, fit_features, issue_text, without_noise

MIN_ISSUES = 30
MAX_ISSUES = 5000
MIN_USES = 5  # a label is learned if this many issues have it, and this many lack it
MAX_LABELS = 200
PRECISION = 0.9  # the share of past issues on which a label must have been right, to be applied
# A threshold that just reaches PRECISION on past issues falls short on new ones about half the time. The margin is
# that no label is applied below this probability, even if its many easy cases would keep the precision high enough.
# It is the lowest, in steps of 0.05, at which cross-validation shows PRECISION with 95% confidence (docs/figures.md).
MIN_PROBABILITY = 0.85

_RIDGE = 2.4  # the penalty on large weights
_BYTES_PER_TERM = 150  # in a vocabulary, roughly
_ROWS_AT_ONCE = 500  # in a sparse product, to bound its memory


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
    thresholds: NDArray[np.float64]  # for each label, the probability from which it is sure
    vocabularies: Vocabularies
    weights: Vectors  # a row for each feature, and a column for each label
    calibration: NDArray[np.float64]  # for each label: the weights of its score and its rival's, and an intercept

    @property
    def nbytes(self) -> int:
        """Roughly the memory held, for bounding a cache of labellers."""
        return self.weights.nbytes + _BYTES_PER_TERM * len(self.weights)

    def predict(self, title: str, body: str, vector: Vectors) -> list[Suggestion]:
        """Every label learned, likeliest first."""
        scores = features_of(self.vocabularies, issue_text(title, body), vector) @ self.weights
        probabilities = _probabilities(scores, self.calibration)[0]
        return [
            Suggestion(self.labels[at], float(probabilities[at]), bool(probabilities[at] >= self.thresholds[at]))
            for at in np.argsort(-probabilities, kind="stable")
        ]


def embed_issues(issues: Sequence[tuple[str, str]]) -> Vectors:
    """A vector for each title and body, for the caller to store. The labeller and the duplicate index share it."""
    texts = [f"{title}. {without_noise(body)}" for title, body in issues]
    return embed([" ".join(text.split()) for text in texts])


def learn(examples: Sequence[Example]) -> Labeller:
    """Learn from the last MAX_ISSUES examples, so pass the oldest first."""
    examples = examples[-MAX_ISSUES:]
    labels = _learnable_labels(examples)
    truth = np.array([[label in example.labels for label in labels] for example in examples])
    texts = [issue_text(example.title, example.body) for example in examples]
    vocabularies, features = fit_features(texts, np.array([example.vector for example in examples]))
    weights, held_out = _ridge(features, truth)
    calibration = _calibration(held_out, truth)
    probabilities = _probabilities(held_out, calibration)
    thresholds = np.array([_threshold(probabilities[:, at], truth[:, at]) for at in range(len(labels))])
    return Labeller(labels, thresholds, vocabularies, weights, calibration)


def _learnable_labels(examples: Sequence[Example]) -> list[str]:
    fix = "Until there are more, name the label, as in `label bug`."
    labelled = sum(1 for example in examples if example.labels)
    if labelled < MIN_ISSUES:
        cause = f"Triage learns from labelled issues. It needs {MIN_ISSUES}, and has {labelled}."
        raise Problem("TOO_LITTLE_HISTORY", cause, fix)
    uses = Counter(label for example in examples for label in sorted(example.labels))
    labels = [label for label, count in uses.most_common() if MIN_USES <= count <= len(examples) - MIN_USES]
    if not labels:
        cause = f"Triage needs a label that {MIN_USES} issues have and {MIN_USES} lack, and there is none."
        raise Problem("TOO_LITTLE_HISTORY", cause, fix)
    return sorted(labels[:MAX_LABELS])


def _ridge(features: sparse.csr_matrix, truth: NDArray[np.bool_]) -> tuple[Vectors, Vectors]:
    """Ridge regression in its dual form, with leave-one-out scores.

    One matrix inverse gives all labels' weights, and each issue's scores as if it had been left out of the training.
    """
    gram = _gram_matrix(features)
    gram[np.diag_indices(len(truth))] += _RIDGE
    # The matrix is symmetric, and its transpose has the layout that LAPACK can invert in place.
    inverse = linalg.inv(gram.T, overwrite_a=True, assume_a="pos")
    dual = inverse @ truth.astype(np.float32)
    weights = features.T @ dual
    held_out = truth - dual / inverse.diagonal()[:, np.newaxis]
    return weights, held_out


def _gram_matrix(features: sparse.csr_matrix) -> Vectors:
    """`features @ features.T`. Columns that over one issue in 25 has multiply far faster as a dense block."""
    count = features.shape[0]
    is_common = features.getnnz(axis=0) > count / 25
    common = features[:, is_common].toarray()
    rare = features[:, ~is_common]
    gram: Vectors = common @ common.T
    for start in range(0, count, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        gram[rows] += (rare[rows] @ rare.T).toarray()
    return gram


def _with_rivals(scores: Vectors) -> Vectors:
    """Each label's score beside its best rival's, so that calibration can learn whether labels exclude each other."""
    padded = np.pad(scores, ((0, 0), (0, 1)))  # a score of zero, so that even a lone label has a rival
    rising = np.sort(padded)
    best = rising[:, [-1]]
    second = rising[:, [-2]]
    return np.stack([scores, np.where(scores == best, second, best)], axis=-1)


def _calibration(scores: Vectors, truth: NDArray[np.bool_]) -> NDArray[np.float64]:
    """For each label, a logistic regression from scores to a probability."""
    evidence = _with_rivals(scores)
    rows = []
    for at in range(truth.shape[1]):
        fit = LogisticRegression(C=30).fit(evidence[:, at], truth[:, at])
        rows.append([*fit.coef_[0], *fit.intercept_])
    return np.array(rows)


def _probabilities(scores: Vectors, calibration: NDArray[np.float64]) -> NDArray[np.float64]:
    slopes = calibration[:, :2]
    intercepts = calibration[:, 2]
    log_odds = (_with_rivals(scores) * slopes).sum(axis=-1) + intercepts
    return np.asarray(special.expit(log_odds))


def _threshold(probabilities: NDArray[np.float64], truth: NDArray[np.bool_]) -> float:
    """The lowest probability from which the label was right often enough; infinite if there is none."""
    order = np.argsort(-probabilities)
    # Counting one extra miss keeps a short lucky streak from qualifying.
    precision = np.cumsum(truth[order]) / (np.arange(len(order)) + 2)
    enough = probabilities[order][precision >= PRECISION]
    return max(float(enough[-1]), MIN_PROBABILITY) if len(enough) else np.inf
