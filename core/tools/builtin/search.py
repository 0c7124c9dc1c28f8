"""Searches, confined to the repository twice over: in the query, and in the results."""

import re
from typing import Annotated, Any

from pydantic import Field

from core.tools.arguments import Page
from core.tools.builtin.issues import is_here
from core.tools.context import Context
from core.tools.declare import Read
from core.tools.shape import PAGE, listing, paged, pick
from core.tools.threads import issue_line

Query = Annotated[str, Field(min_length=1, max_length=256)]

# A qualifier that could widen a search, such as `repo:other/name` or `-org:"x"`.
_SCOPE = re.compile(r"""-?\b(?:repo|org|user|owner|enterprise):(?:"[^"]*"|[^\s()]*)""", re.IGNORECASE)
_KIND = re.compile(r"\b(?:is|type):(?:issue|pr|pull-request)\b", re.IGNORECASE)


def confined(context: Context, query: str) -> str:
    """The query for this repository alone. Taking one qualifier out can form another, hence the loop."""
    while _SCOPE.search(query):
        query = _SCOPE.sub(" ", query)
    return " ".join([f"repo:{context.repository.name}", *query.split()])


class SearchCode(Read):
    """Search the default branch's code."""

    permissions = ("contents",)
    query: Query
    page: Page = 1

    def read(self, context: Context) -> Any:
        url = context.api.url("/search/code", q=confined(context, self.query), per_page=PAGE, page=self.page)
        response = context.api.call("GET", url, accept="application/vnd.github.text-match+json")
        ours = [hit for hit in response.json()["items"] if hit["repository"]["id"] == context.repository.id]
        items = [pick(hit, "path matches=text_matches.fragment") for hit in ours]
        return paged(items, self.page, more=bool(response.linked("next")))


class SearchIssues(Read):
    """Search issues, or with is:pr pull requests, in GitHub's syntax."""

    permissions = ("issues", "pull_requests")
    query: Query
    page: Page = 1

    def read(self, context: Context) -> Any:
        def line(issue: dict[str, Any]) -> Any:
            return issue_line(context, issue) if is_here(context, issue) else None

        query = confined(context, self.query if _KIND.search(self.query) else f"is:issue {self.query}")
        return listing(context, line, "/search/issues", under="items", page=self.page, q=query)
