"""Score the labeller and the duplicate index on rows whose answers are known."""

from pydantic import BaseModel, ConfigDict, field_validator
from sklearn.metrics import f1_score

from core.errors import Problem
from core.evals.rows import Result, Rows, means, shaped
from core.learning.duplicates import Index
from core.learning.labels import Example, Labeller, Suggestion, embed_issues, learn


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
    issues = shaped(rows, _Issue)
    history = shaped(train, _Issue, "Training row")
    best: dict[int, Suggestion] = {}  # by the position of the row
    f1_by_repo = {}
    for repo in sorted({issue.repo.casefold() for issue in issues}):
        labeller = _labeller_for(repo, history)
        expected = []
        predicted = []
        for position, issue in enumerate(issues):
            if issue.repo.casefold() != repo:
                continue
            [vector] = embed_issues([(issue.title, issue.body)])
            best[position] = labeller.predict(issue.title, issue.body, vector)[0]
            if issue.label:
                expected.append(issue.label.casefold())
                predicted.append(best[position].label.casefold())
        if expected:
            f1_by_repo[f"macro_f1 {repo}"] = float(f1_score(expected, predicted, average="macro"))

    suggestions = [best[position] for position in range(len(issues))]
    scored = [
        (suggestion.label.casefold() == issue.label.casefold(), suggestion.sure)
        for issue, suggestion in zip(issues, suggestions, strict=True)
        if issue.label
    ]
    shares = means(
        macro_f1=list(f1_by_repo.values()),
        accuracy=[right for right, _ in scored],
        applied_precision=[right for right, applied in scored if applied],
        coverage=[applied for _, applied in scored],
    )
    predictions = [{"label": suggestion.label, "applied": suggestion.sure} for suggestion in suggestions]
    return predictions, {"rows": len(issues), "scored": len(scored), **shares, **f1_by_repo}


def _labeller_for(repo: str, history: list[_Issue]) -> Labeller:
    past = [issue for issue in history if issue.repo.casefold() == repo and issue.label]
    vectors = embed_issues([(issue.title, issue.body) for issue in past])
    examples = [
        Example(issue.title, issue.body, vector, {issue.label}) for issue, vector in zip(past, vectors, strict=True)
    ]
    try:
        return learn(examples)
    except Problem as problem:
        raise Problem(problem.code, f"For `{repo}`: {problem.cause}", "Add training rows for it.") from problem


def score_duplicates(rows: Rows) -> Result:
    """Rank the rows before each row, which come oldest first. A row counts if it names what it duplicates."""
    reports = shaped(rows, _Report)
    vectors = embed_issues([(report.title, report.body) for report in reports])
    index = Index()
    predictions = []
    hits = []
    for position, (report, vector) in enumerate(zip(reports, vectors, strict=True)):
        matches = index.query(report.title, report.body, vector, limit=10)
        similar = [reports[match.number].id for match in matches]
        index.add(position, report.title, report.body, vector)
        predictions.append({"similar": similar})
        if report.duplicate_of:
            originals = {str(original) for original in report.duplicate_of}
            hits.append([str(found) in originals for found in similar])
    recalls = {}
    for top in (1, 5, 10):
        recalls[f"recall@{top}"] = [any(ranking[:top]) for ranking in hits]
    return predictions, {"rows": len(reports), "scored": len(hits), **means(**recalls)}
