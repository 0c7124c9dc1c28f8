"""Score the labeller and the duplicate index on rows whose answers are known."""

from typing import Any

from pydantic import BaseModel, ConfigDict, field_validator
from sklearn.metrics import f1_score

from core.errors import Problem
from core.evals.rows import Result, Rows, means, shaped
from core.learning.duplicates import Index
from core.learning.labels import Example, embed_issues, learn


class _Issue(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    title: str
    body: str = ""
    repo: str = ""
    label: str = ""

    @field_validator("body", "repo", "label", mode="before")
    @classmethod
    def _null_is_empty(cls, value: object) -> object:
        return "" if value is None else value


class _Report(_Issue):
    id: int | str
    duplicate_of: list[int | str] | None = None


def score_labels(rows: Rows, train: Rows) -> Result:
    """Predict each row's label with a model learned from the training rows of its `repo`."""
    issues, history = shaped(rows, _Issue), shaped(train, _Issue, "Training row")
    predictions: list[dict[str, Any]] = [{} for _ in issues]
    f1 = {}
    for repo in sorted({issue.repo.casefold() for issue in issues}):
        past = [issue for issue in history if issue.repo.casefold() == repo and issue.label]
        vectors = embed_issues([(issue.title, issue.body) for issue in past])
        try:
            labeller = learn([Example(i.title, i.body, v, {i.label}) for i, v in zip(past, vectors, strict=True)])
        except Problem as problem:
            raise Problem(problem.code, f"For `{repo}`: {problem.cause}", "Add training rows for it.") from problem
        answered = []
        for issue, prediction in zip(issues, predictions, strict=True):
            if issue.repo.casefold() == repo:
                best = labeller.predict(issue.title, issue.body, embed_issues([(issue.title, issue.body)])[0])[0]
                prediction.update(label=best.label, applied=best.sure)
                if issue.label:
                    answered.append((issue.label.casefold(), best.label.casefold()))
        if answered:
            f1[f"macro_f1 {repo}"] = float(f1_score(*zip(*answered, strict=True), average="macro"))

    scored = [
        (prediction["label"].casefold() == issue.label.casefold(), prediction["applied"])
        for issue, prediction in zip(issues, predictions, strict=True)
        if issue.label
    ]
    shares = means(
        macro_f1=list(f1.values()),
        accuracy=[right for right, _ in scored],
        applied_precision=[right for right, applied in scored if applied],
        coverage=[applied for _, applied in scored],
    )
    return predictions, {"rows": len(issues), "scored": len(scored), **shares, **f1}


def score_duplicates(rows: Rows) -> Result:
    """Rank the rows before each row, which come oldest first. A row counts if it names what it duplicates."""
    reports = shaped(rows, _Report)
    vectors = embed_issues([(report.title, report.body) for report in reports])
    index = Index()
    predictions = []
    hits = []
    for position, (report, vector) in enumerate(zip(reports, vectors, strict=True)):
        similar = [reports[match.number].id for match in index.query(report.title, report.body, vector, limit=10)]
        index.add(position, report.title, report.body, vector)
        predictions.append({"similar": similar})
        if report.duplicate_of:
            hits.append([str(found) in map(str, report.duplicate_of) for found in similar])
    recalls = means(**{f"recall@{k}": [any(found[:k]) for found in hits] for k in (1, 5, 10)})
    return predictions, {"rows": len(reports), "scored": len(hits), **recalls}
