"""What the lead would probably spend its first turn on reading. A turn saved is a whole prompt not sent again."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from core.domain.call import Call
from core.run import Run
from core.store.workers import LEAD
from core.text.references import named_numbers
from core.workers import reads
from core.workers.routing.presets import Route

MOST_NAMED = 3  # threads, and files, that a request names

_ISSUE, _PULL = "get_issue_context", "get_pull_request_context"
_READ_NO_DIFF = {"issue-triage", "ci-ops", "release-manager", "discussion-moderator"}
_PATH = re.compile(r"(?<![\w./:@-])\.?\w[\w./-]{0,200}\.[a-z]\w{0,9}(?![\w/(-])")
_ABOUT_THREADS = re.compile(r"\b(?:comments?|threads?|feedback|suggestions?|resolve|address|reply)\b", re.IGNORECASE)


def thread(run: Run) -> dict[str, str]:
    """The request's own, which can be read while the request is being routed."""
    own = run.request.thread
    return _load(run, [Call("get_discussion" if own.kind == "discussion" else _ISSUE, {})]) if own else {}


def likely(run: Run, route: Route) -> dict[str, str]:
    """A guess that fails, such as a word that only looks like a file's name, is left out."""
    loaded = _load(run, [call for call in _guesses(run, route) if call.name not in run.repo.config.exclude])
    return {source: text for source, text in loaded.items() if text.startswith(("{", "["))}


def together(own: Mapping[str, str], others: Mapping[str, str], route: Route) -> dict[str, str]:
    """Without what is said twice, and without labels where no tool takes any."""
    try:
        issue, pull = json.loads(own[_ISSUE]), json.loads(others.get(_PULL, "{}"))
    except (KeyError, ValueError):  # no issue, or a result that failed or was cut
        return {**own, **others}
    labels = any("label" in name or name == "create_issue" for name in route.tools)
    kept = {key: value for key, value in issue.items() if key not in pull and (labels or key != "repository_labels")}
    return {_ISSUE: json.dumps(kept, ensure_ascii=False, separators=(",", ":")), **others}


def _guesses(run: Run, route: Route) -> Iterator[Call]:
    request, own, presets = run.request, run.request.thread, {*route.presets}
    on_pull = own is not None and own.kind == "pull"
    if on_pull and presets - _READ_NO_DIFF:
        yield Call(_PULL, {})
        if _ABOUT_THREADS.search(request.text):
            yield Call("list_pull_request_review_threads", {})
    if "ci-ops" in presets:
        yield Call("get_ci_failure_context", {})
    if "release-manager" in presets:
        yield Call("get_release_context", {})
    for number in sorted(named_numbers(request.text, request.repository.name) - {request.number})[:MOST_NAMED]:
        yield Call(_PULL if "code-review" in presets else "get_issue", {"number": number})
    # A fix starts from the files that the report names.
    text = f"{request.text} {own.body}" if own and not on_pull and "pr-author" in presets else request.text
    where = {"ref": f"pull/{request.number}/head"} if on_pull else {}
    for path in [*dict.fromkeys(_PATH.findall(text))][:MOST_NAMED] if "get_file_content" in route.tools else []:
        yield Call("get_file_content", {"path": path, **where})


def _load(run: Run, calls: Sequence[Call]) -> dict[str, str]:
    sources = (" ".join([call.name, *(f"{key}={value}" for key, value in call.args.items())]) for call in calls)
    return dict(zip(sources, reads.read(run, LEAD, calls), strict=True))
