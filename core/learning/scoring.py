"""Score the labeller and the duplicate index on rows whose answers are known."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator
from sklearn.metrics import f1_score

from core.errors import Problem
from core.learning.duplicates import Index
from core.learning.labels import Example, embed_issues, learn

Rows = Sequence[Mapping[str, Any]]
Result = tuple[list[dict[str, Any]], dict[str, float]]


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


_Row = TypeVar("_Row", bound=_Issue)


def score_labels(rows: Rows, train: Rows) -> Result:
    """Predict each row's label with a model learned from the training rows of its `repo`."""
    issues, history = _read(rows, _Issue, "Row"), _read(train, _Issue, "Training row")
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
    shares = _means(
        macro_f1=list(f1.values()),
        accuracy=[right for right, _ in scored],
        applied_precision=[right for right, applied in scored if applied],
        coverage=[applied for _, applied in scored],
    )
    return predictions, {"rows": len(issues), "scored": len(scored), **shares, **f1}


def score_duplicates(rows: Rows) -> Result:
    """Rank the rows before each row, which come oldest first. A row counts if it names what it duplicates."""
    reports = _read(rows, _Report, "Row")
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
    recalls = _means(**{f"recall@{k}": [any(found[:k]) for found in hits] for k in (1, 5, 10)})
    return predictions, {"rows": len(reports), "scored": len(hits), **recalls}


def _read(rows: Rows, shape: type[_Row], name: str) -> list[_Row]:
    read = []
    for number, row in enumerate(rows, 1):
        try:
            read.append(shape.model_validate(row))
        except ValidationError as error:
            first = error.errors()[0]
            field = first["loc"][0] if first["loc"] else "row"
            raise Problem("BAD_ROW", f"{name} {number}, `{field}`: {first['msg']}.", "Mend that row.") from error
    return read


def _means(**series: Sequence[float]) -> dict[str, float]:
    """A share of nothing is left out, rather than shown as zero."""
    return {name: sum(values) / len(values) for name, values in series.items() if values}
