import random

import numpy as np
import pytest
from scipy import sparse

from core.errors import Problem
from core.learning.labels import Example, _ridge, _threshold, embed_issues, learn
from tests.core.learning.issues import issues


@pytest.fixture(scope="module")
def history():
    vectors = embed_issues([issue[:2] for issue in issues()])
    return [
        Example(title, body, vector, set(labels))
        for (title, body, *labels), vector in zip(issues(), vectors, strict=True)
    ]


def predict(labeller, title, body=""):
    return labeller.predict(title, body, embed_issues([(title, body)])[0])


def test_several_labels_can_be_sure(history):
    labeller = learn(history)
    for title, body, *labels in issues(["Solaris"]):
        suggestions = predict(labeller, title, body)
        assert {s.label for s in suggestions[:2]} == {s.label for s in suggestions if s.sure} == set(labels)


def test_an_unlike_issue_gets_no_label(history):
    assert not any(suggestion.sure for suggestion in predict(learn(history), "Lunch on Friday"))


def test_labels_that_the_text_does_not_explain_are_never_sure(history):
    chance = random.Random(0)
    labeller = learn([example._replace(labels={chance.choice("ab")}) for example in history])
    assert not any(suggestion.sure for example in history for suggestion in labeller.predict(*example[:3]))


def test_rare_and_universal_labels_are_not_learned(history):
    marked = [e._replace(labels=e.labels | {"seen", "rare" if at < 4 else "seen"}) for at, e in enumerate(history)]
    assert learn(marked).labels == ["bug", "editor", "exporter", "feature", "installer", "question"]


def test_issues_without_bodies_are_enough(history):
    labeller = learn([example._replace(body="") for example in history])
    assert {s.label for s in predict(labeller, "editor crashes on Solaris")[:2]} == {"bug", "editor"}


def test_line_ends_change_nothing(history):
    labeller = learn(history)
    assert predict(labeller, "Crash", "It  fails\r\nwith an error\r\n") == predict(
        labeller, "Crash", "It fails\nwith an error"
    )


def test_too_little_history(history):
    for examples in (
        [],
        history[:29],
        [e._replace(labels=set()) for e in history],
        [e._replace(labels={"a"}) for e in history],
    ):
        with pytest.raises(Problem, match="TOO_LITTLE_HISTORY"):
            learn(examples)


def test_held_out_scores_equal_those_of_refitting():
    chance = np.random.default_rng(0)
    features = sparse.random(60, 200, 0.05, "csr", np.float32, chance)
    truth = chance.random((60, 2)) < 0.4
    weights, _ = _ridge(features[1:], truth[1:])
    assert _ridge(features, truth)[1][0] == pytest.approx((features[0] @ weights)[0], abs=1e-5)


def test_threshold_stops_where_precision_does():
    probabilities = np.linspace(0.99, 0.7, 30)
    assert _threshold(probabilities, np.arange(30) < 29) == 0.85
    assert _threshold(probabilities, np.arange(30) < 12) == probabilities[11]
    assert _threshold(probabilities, np.arange(30) < 5) == np.inf
