"""The issues that open pull requests are about to fix."""

from itertools import islice

from core.github.refusals import Refusal
from core.text.closing_keywords import closed_by
from core.tools.context import Context

SCANNED = 3_000  # open pull requests

_LINKED = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) { closedByPullRequestsReferences(first: 100) { nodes { state } } }
  }
}"""
_CLOSING = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    closingIssuesReferences(first: 20) { nodes { number repository { nameWithOwner } } }
  } }
}"""


def is_being_fixed(context: Context, number: int) -> bool:
    return number in context.once(_fixed_by_keyword) or context.once(_has_linked_fix, number)


def _fixed_by_keyword(context: Context) -> set[int]:
    """Those that an open pull request names, as in "Fixes #12". GitHub links them only on the default branch."""
    numbers: set[int] = set()
    for pull in islice(context.api.every("pulls", state="open"), SCANNED):
        text = f"{pull['title']}\n{pull['body'] or ''}"
        numbers.update(closed_by(text, context.repository.name, context.repository.url))
    return numbers


def _has_linked_fix(context: Context, number: int) -> bool:
    """Whether GitHub links an open pull request to the issue. That can be done by hand, or from another repository."""
    try:
        issue = context.query(_LINKED, number=number)["issue"]
    except Refusal:  # an older Enterprise Server lacks the field
        return False
    return any(pull and pull["state"] == "OPEN" for pull in issue["closedByPullRequestsReferences"]["nodes"])


def linked_issues(context: Context, number: int) -> set[int]:
    """This repository's issues that GitHub links to a pull request, by a keyword or by hand."""
    try:
        linked = context.query(_CLOSING, number=number)["pullRequest"]["closingIssuesReferences"]["nodes"]
    except Refusal:
        return set()
    here = context.repository.name.lower()
    return {issue["number"] for issue in linked if issue and issue["repository"]["nameWithOwner"].lower() == here}
