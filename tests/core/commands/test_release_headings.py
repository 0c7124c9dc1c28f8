"""Which labels make a heading in release notes."""

from core.domain.config import Config
from core.tools.label_policy import is_about_workflow
from tests.harness import replies

WORKFLOW = ["hold", "do-not-merge/wip", "automerge", "lgtm", "size/XL", "needs-rebase", "S-waiting-on-review", "P1"]
WORKFLOW += ["backport 1.x", "cncf-cla: yes", "stale", "no-stale", "status: accepted", "good first issue"]
KINDS = ["performance", "security", "area/cli", "refactor", "tests", "ci", "class loading", "ui", "python"]


def test_labels_about_the_workflow_are_told_from_kinds_of_change():
    assert [label for label in WORKFLOW + KINDS if is_about_workflow(Config(), label)] == WORKFLOW


def test_they_make_no_heading(app, hub, repo, issue):
    for labels in (["hold", "performance"], ["lgtm", "size/S"]):
        pull = hub.writer.open_pull(repo, "A change")
        hub.writer.label(pull, *labels)
        hub.writer.merge(pull)
    app.ask(issue, "release notes")
    headings = [line for line in replies(issue)[0].splitlines() if line.startswith("### ")]
    assert headings == ["### performance", "### Other changes"]
