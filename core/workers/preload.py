"""What the lead would probably spend its first turn on reading. A turn saved is a whole prompt not sent again."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from core.domain.call import Call
from core.domain.request import Request
from core.parallel import parallel
from core.run import Run
from core.store.workers import LEAD
from core.text.references import named_numbers
from core.tools.context import Context
from core.workers import likely_files, named_files, project_rules, reads
from core.workers.routing.presets import Route

MOST_NAMED = 3  # threads that a request names

_ISSUE = "get_issue_context"
_PULL = "get_pull_request_context"
_PRESETS_WITHOUT_DIFF = {"issue-triage", "ci-ops", "release-manager", "discussion-moderator"}
_ABOUT_A_FAILURE = re.compile(r"\b(?:fail\w*|red|green|broken|ci|build|lint\w*|checks?)\b", re.IGNORECASE)
_ABOUT_THREADS = re.compile(r"\b(?:comments?|threads?|feedback|suggestions?|resolve|address|reply)\b", re.IGNORECASE)


def thread(run: Run) -> dict[str, str]:
    """The request's own thread, which can be read while the request is being routed."""
    own = run.request.thread
    if own is None:
        return {}
    tool = "get_discussion" if own.kind == "discussion" else _ISSUE
    return _load(run, [Call(tool, {})])


def likely(run: Run, route: Route) -> dict[str, str]:
    """What this route's work usually needs. The first round of reads tells which files the second is about."""
    context = run.context.for_read_tool()
    general_rules, guessed, named_reads, likeliest = parallel(
        lambda: project_rules.general(context, route),
        lambda: load_found(run, _guesses(run.request, route)),
        lambda: named_files.reads(context, route),
        lambda: likely_files.find(context, route),
    )
    named_paths = [call.args["path"] for call in named_reads]
    paths_at_hand = [*named_paths, *_changed_paths(context), *likeliest]
    folder_rules, named = parallel(
        lambda: project_rules.of_folders(context, route, paths_at_hand),
        lambda: load_found(run, named_reads),
    )
    rules = project_rules.for_prompt(general_rules | folder_rules)
    return {**rules, **guessed, **named, **likely_files.for_prompt(likeliest)}


def _changed_paths(context: Context) -> list[str]:
    """Of the pull requests whose files have been read so far."""
    return [file["filename"] for changed in context.files.values() for file in changed.files]


def load_found(run: Run, guesses: Iterable[Call]) -> dict[str, str]:
    """A guess that fails, such as a word that only looks like a file's name, is left out."""
    calls = [call for call in guesses if call.name not in run.repo.config.exclude]
    loaded = _load(run, calls)
    # A result is JSON, and a failure is a sentence.
    return {source: text for source, text in loaded.items() if text.startswith(("{", "["))}


def merge(own: Mapping[str, str], others: Mapping[str, str], route: Route) -> dict[str, str]:
    """Join the results of `thread` and `likely`. Drop what both say, and the list of labels if no tool takes any."""
    try:
        issue = json.loads(own[_ISSUE])
        pull = json.loads(others.get(_PULL, "{}"))
    except (KeyError, ValueError):  # no issue, or a result that failed or was cut
        return {**own, **others}
    kept = {key: value for key, value in issue.items() if key not in pull}
    if not any("label" in name or name == "create_issue" for name in route.tools):
        kept.pop("repository_labels", None)
    if pull and kept.keys() <= {"is_pull_request"}:
        return dict(others)
    return {_ISSUE: json.dumps(kept, ensure_ascii=False, separators=(",", ":")), **others}


def _guesses(request: Request, route: Route) -> Iterator[Call]:
    presets = set(route.presets)
    on_pull = request.thread is not None and request.thread.kind == "pull"
    fixes_a_failure = on_pull and "pr-author" in presets and _ABOUT_A_FAILURE.search(request.text)
    if on_pull and presets - _PRESETS_WITHOUT_DIFF:
        yield Call(_PULL, {})
        may_fix_a_finding = "pr-author" in presets and not fixes_a_failure  # as "fix that" does, after a review
        if may_fix_a_finding or _ABOUT_THREADS.search(request.text):
            yield Call("list_pull_request_review_threads", {})
    elif on_pull and "ci-ops" in presets:
        yield Call("list_pull_request_files", {})
    if "ci-ops" in presets or fixes_a_failure:
        yield Call("get_ci_failure_context", {})
    if "release-manager" in presets:
        yield Call("get_release_context", {})

    other_numbers = named_numbers(request.text, request.repository.name) - {request.number}
    for number in sorted(other_numbers)[:MOST_NAMED]:
        yield Call(_PULL if "code-review" in presets else "get_issue", {"number": number})


def _load(run: Run, calls: Sequence[Call]) -> dict[str, str]:
    """Each result, under the name that the prompt gives as its source."""
    results = reads.read(run, LEAD, calls)
    return {source_name(call): result for call, result in zip(calls, results, strict=True)}


def source_name(call: Call) -> str:
    arguments = [f"{key}={value}" for key, value in call.args.items()]
    return " ".join([call.name, *arguments])
