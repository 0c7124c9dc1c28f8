"""Search by plain words and the common qualifiers, and the lists of security alerts."""

import operator
import re
from collections.abc import Callable
from typing import Any

from sandbox import git
from sandbox.api.contents import content_shape
from sandbox.api.routing import Api, repo_route, route
from sandbox.shapes import stamp
from sandbox.state import Issue, Json, Pull, Repo, invalid

COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "": operator.eq}


class Query:
    def __init__(self, api: Api) -> None:
        text = api.query.get("q", "")
        terms = re.findall(r'(-?)(?:(\w+):)?(?:"([^"]*)"|(\S+))', text.lower())
        self.terms = [(bool(minus), key, quoted or word) for minus, key, quoted, word in terms]
        if not terms or sum(len(value) for _, key, value in self.terms if not key) > 256:
            raise invalid("q", "The search is empty, or longer than 256 characters.")
        # Like GitHub, search every public repository unless told otherwise; each qualifier widens the search.
        scopes = {value for _, key, value in self.terms if key in ("repo", "org", "user")}
        self.repos = [
            repo
            for repo in api.hub.repos
            if (api.covers(repo) or not repo.private) and (not scopes or scopes & {repo.full_name.lower(), repo.owner})
        ]
        if scopes and not self.repos:
            raise invalid("q", "The listed users and repositories cannot be searched.")

    def matches(self, test: Callable[[str, str], bool | None]) -> bool:
        """Every term must hold, except those of which the test knows nothing."""
        return all(test(key, value) in (None, not negated) for negated, key, value in self.terms)


def issue_test(thread: Issue) -> Callable[[str, str], bool | None]:
    merged = isinstance(thread, Pull) and thread.merged
    kinds = ["pr", "pull-request", "merged" if merged else "unmerged"] if isinstance(thread, Pull) else ["issue"]
    values = {
        **{key: [thread.state, *kinds] for key in ("is", "type", "state")},
        "label": thread.labels,
        "author": [thread.author],
        "assignee": thread.assignees,
        "base": [thread.base] if isinstance(thread, Pull) else [],
        "no": [name for name, have in (("label", thread.labels), ("assignee", thread.assignees)) if not have],
    }
    closed = thread.closed_at
    times = {
        "created": thread.created_at,
        "updated": thread.updated_at,
        "closed": closed,
        "merged": closed if merged else None,
    }

    def test(key: str, value: str) -> bool | None:
        if key in times:
            limit, moment = value.lstrip("<>=").upper(), stamp(times[key])
            compare = COMPARISONS.get(value[: len(value) - len(limit)], operator.eq)
            return moment is not None and bool(compare(moment[: len(limit)][:19], limit[:19]))
        if key in values:
            return value in map(str.lower, values[key])
        return None if key else value in f"{thread.title}\n{thread.body}".lower()

    return test


@route("GET /search/issues")
def search_issues(api: Api) -> Any:
    query = Query(api)
    threads = [t for repo in query.repos for t in (*repo.issues, *repo.pulls) if query.matches(issue_test(t))]
    threads.sort(key=lambda thread: thread.created_at, reverse=api.query.get("order") != "asc")
    page = api.page(threads[:1000], lambda thread: api.shapes.issue(thread) | {"score": 1.0}, "items")
    return page | {"total_count": len(threads), "incomplete_results": False, "search_type": "lexical"}


@route("GET /search/code")
def search_code(api: Api) -> Any:
    query = Query(api)
    words = [value for _, key, value in query.terms if not key]

    def is_hit(path: str, text: str) -> bool:
        places = {
            "": text.lower(),
            "path": path.lower(),
            "filename": path.lower(),
            "extension": path.rpartition(".")[2],
        }
        return query.matches(lambda key, value: value in places[key] if key in places else None)

    def shape(hit: tuple[Repo, str, bytes]) -> Json:
        repo, path, content = hit
        lines = [
            line for line in content.decode(errors="replace").splitlines() if any(w in line.lower() for w in words)
        ]
        file = content_shape(repo, path, git.store_blob(repo, content), len(content))
        matches = [{"property": "content", "fragment": line} for line in lines[:2]]
        return file | {"repository": api.shapes.repo(repo), "score": 1.0, "text_matches": matches}

    files = [(repo, *file) for repo in query.repos if repo.commits for file in git.resolve(repo).files.items()]
    hits = [(repo, path, content) for repo, path, content in files if is_hit(path, content.decode(errors="replace"))]
    return api.page(hits, shape, "items") | {"incomplete_results": False}


def alert_route(kind: str, permission: str) -> None:
    @repo_route(f"GET /{kind}/alerts", permission)
    def list_alerts(api: Api) -> Any:
        """Serve what a test put in `repo.alerts`, as it is."""
        alerts = [alert for alert in api.repo.alerts[kind] if api.query.get("state") in (None, alert.get("state"))]
        hidden = ["secret"] if api.query.get("hide_secret", "").lower() == "true" else []
        return api.page(alerts, lambda alert: {name: value for name, value in alert.items() if name not in hidden})


alert_route("code-scanning", "security_events")
alert_route("dependabot", "vulnerability_alerts")
alert_route("secret-scanning", "secret_scanning_alerts")
