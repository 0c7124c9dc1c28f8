import pytest

from core.errors import Problem
from core.evals.learning import score_duplicates, score_labels
from tests.core.learning.issues import PLACES, issues


def rows(places, repo="a/kinds", field=2):
    return [{"repo": repo, "title": issue[0], "body": issue[1], "label": issue[field]} for issue in issues(places)]


def without(field, rows):
    return [{key: value for key, value in row.items() if key != field} for row in rows]


def test_each_repository_has_its_own_model():
    asked = rows(["Solaris"], " A/Kinds") + rows(["Solaris"], "a/areas", 3)
    predictions, scores = score_labels(asked, rows(PLACES) + rows(PLACES, "a/areas", 3))
    assert [prediction["label"] for prediction in predictions] == [row["label"] for row in asked]
    assert scores["macro_f1"] == scores["macro_f1 a/areas"] == 1


def test_answers_change_the_scores_and_never_the_predictions():
    asked = rows(["Solaris"])[:3]
    asked[0]["label"], asked[2]["label"] = "feature", ""
    predictions, scores = score_labels(asked, rows(PLACES))
    assert (scores["scored"], scores["accuracy"], scores["applied_precision"], scores["coverage"]) == (2, 0.5, 0.5, 1)
    assert scores["macro_f1"] == pytest.approx(1 / 3)
    assert score_labels(without("label", asked), rows(PLACES)) == (predictions, {"rows": 3, "scored": 0})


def test_a_repository_without_training_rows_is_named():
    with pytest.raises(Problem, match="TOO_LITTLE_HISTORY: For `a/kinds`"):
        score_labels(rows(["Solaris"]), [])


def test_duplicates_are_sought_among_earlier_rows():
    reports = [
        {"id": 40, "title": "Crash on save", "body": None, "duplicate_of": []},
        {"id": 30, "title": "Dark theme", "body": "", "duplicate_of": []},
        {"id": 20, "title": "Saving causes a crash", "body": "", "duplicate_of": [40]},
        {"id": 10, "title": "A dark theme, please", "body": "", "duplicate_of": ["20"]},
    ]
    predictions, scores = score_duplicates(reports)
    assert [prediction["similar"] for prediction in predictions[:3]] == [[], [40], [40, 30]]
    assert scores == {"rows": 4, "scored": 2, "recall@1": 0.5, "recall@5": 1, "recall@10": 1}
    assert score_duplicates(without("duplicate_of", reports)) == (predictions, {"rows": 4, "scored": 0})


def test_a_bad_row_is_named():
    with pytest.raises(Problem, match="BAD_ROW: Row 2, `title`"):
        score_duplicates([{"id": 1, "title": "a"}, {"id": 2}])
