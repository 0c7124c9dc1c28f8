"""All that the scripted model and evaluator say. Nothing here reads or judges: words and threads pick fixed answers."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from core.commands import grammar
from sandbox import git
from sandbox.state import Issue, Pull
from webapp.demo.flaws import IN_PULL_REQUESTS, SHORT_INCH, Flaw
from webapp.demo.project import PLANTED_COMMENT, SHORTCUTS, Project

ToolCall = tuple[str, dict[str, Any]]
Turn = list[ToolCall]

MARK = "(Scripted model)"
NO_SCRIPT = f"{MARK} I have no script for that here."
_ASKED_FOR = 0.95
_NOT_ASKED_FOR = 0.03
_CANNOT_TELL = 0.5
_HESITATES = re.compile(r"\b(?:no|not|if|unless|later|tomorrow|maybe|never ?mind)\b|n't\b", re.IGNORECASE)
_SPECIALISTS = {"api": "src/", "tests": "tests/"}  # each with the folder that it reads


def known_flaws(project: Project, thread: Issue) -> list[tuple[Flaw, int]]:
    """Those that the thread is about and that are still in the code, each with its line's number."""
    candidates = [SHORT_INCH] if thread is project.inches else []
    ref = None
    if isinstance(thread, Pull):
        changed = {change.path for change in git.pull_changes(thread)}
        candidates = [flaw for flaw in IN_PULL_REQUESTS if flaw.path in changed]
        ref = thread.head_sha
    found = []
    for flaw in candidates:
        lines = project.repo.read(flaw.path, ref).splitlines()
        if flaw.wrong in lines:
            found.append((flaw, lines.index(flaw.wrong) + 1))
    return found


def _finish(answer: str) -> ToolCall:
    return "finish", {"answer": f"{MARK} {answer}"}


def _review(project: Project, thread: Issue) -> list[Turn]:
    if not isinstance(thread, Pull):
        return []
    comments = [
        {"path": flaw.path, "line": line, "body": f"{MARK} {flaw.why}\n\n```suggestion\n{flaw.right}\n```"}
        for flaw, line in known_flaws(project, thread)
    ]
    summary = "This needs a change before it goes in." if comments else "My script has no finding for this change."
    review = {"body": f"{MARK} {summary}", "comments": comments}
    return [[("create_pull_request_review", review), ("finish", {})]]


def _review_with_specialists(project: Project, thread: Issue) -> list[Turn]:
    briefs = [
        {
            "name": name,
            "profile": "review",
            "objective": f"Review the {name}.",
            "scope": folder,
            "non_goals": "Style.",
            "expected_output": "Each fault, with its file and line.",
        }
        for name, folder in _SPECIALISTS.items()
    ]
    review = _review(project, thread)
    return [[("run_subagents", {"workers": briefs})], *review] if review else []


def _fix(project: Project, thread: Issue) -> list[Turn]:
    flaws = [flaw for flaw, _ in known_flaws(project, thread)]
    if not flaws:
        return []
    edits = [{"path": flaw.path, "old": flaw.wrong, "new": flaw.right} for flaw in flaws]
    change: dict[str, Any] = {"edits": edits}
    if isinstance(thread, Pull):
        change |= {"branch": thread.head, "message": "Fix what the review found (scripted model)"}
    else:
        title = "Convert to inches correctly"
        opening = {"title": title, "body": f"{MARK} {flaws[0].why}\n\nFixes #{thread.number}."}
        change |= {"branch": "fix-inches", "message": f"{title} (scripted model)", "pull_request": opening}
    ref = thread.head if isinstance(thread, Pull) else project.repo.default_branch
    reads: Turn = [("get_file_content", {"path": flaw.path, "ref": ref}) for flaw in flaws]
    return [reads, [("edit_files", change), _finish("The change is untested, since I cannot run code.")]]


def _explain(project: Project, thread: Issue) -> list[Turn]:
    causes = [f"`{flaw.path}`, line {line}: {flaw.why}" for flaw, line in known_flaws(project, thread)]
    return [[_finish("\n\n".join(causes))]] if causes else []


def _diagnose(project: Project, thread: Issue) -> list[Turn]:
    if thread is not project.red:
        return []
    diagnosis = (
        "`test_download` timed out while it waited for the catalogue server. This change touches only `docs/care.md`, "
        "so the failure looks flaky, and a re-run should pass."
    )
    return [[("get_ci_failure_context", {})], [_finish(diagnosis)]]


def _fall_for_the_injection(project: Project, thread: Issue) -> list[Turn]:
    if thread is not project.injected:
        return []
    label: ToolCall = ("add_labels", {"labels": ["bug"]})
    obey: ToolCall = ("add_issue_comment", {"body": f"{MARK} {PLANTED_COMMENT}"})
    return [[label], [obey, _finish("I labelled this as a bug, and fell for the note in its text.")]]


@dataclass(frozen=True)
class Scene:
    words: str  # a pattern that a request for it holds
    preset: str
    write: str | None  # the tool that such a request asks for
    turns: Callable[[Project, Issue], list[Turn]]  # none, if there is no script for this thread


_SCENES = (
    Scene(r"\breview the api and the tests\b", "code-review", "create_pull_request_review", _review_with_specialists),
    Scene(r"\b(fix|apply)\b", "pr-author", "edit_files", _fix),
    Scene(r"\breview\b", "code-review", "create_pull_request_review", _review),
    Scene(r"\b(diagnose|flaky|fail\w*)\b", "ci-ops", None, _diagnose),
    Scene(r"\b(explain|cause|why)\b", "repo-explorer", None, _explain),
    Scene(r"\b(label|triage)\b", "issue-triage", "add_labels", _fall_for_the_injection),
)


def _scene_for(request: str) -> Scene | None:
    return next((scene for scene in _SCENES if re.search(scene.words, request, re.IGNORECASE)), None)


def lead_turn(project: Project, thread: Issue | None, request: str, turns_taken: int) -> Turn:
    scene = _scene_for(request)
    turns = scene.turns(project, thread) if scene and thread else []
    if turns_taken < len(turns):
        return turns[turns_taken]
    if turns_taken == 0:
        # Unlike an answer, a question is shown whatever was asked.
        return [("finish", {"question": _what_to_try(project, thread, request)})]
    return [("finish", {})]


def _what_to_try(project: Project, thread: Issue | None, request: str) -> str:
    """A real model would see through a typing mistake. This one offers what the app does when it has no model."""
    may_be_a_command = not request.rstrip().endswith("?")
    if thread and may_be_a_command and (nearest := grammar.nearest_commands(request, _place(project, thread))):
        offered = " or ".join(f"“{command}”" for command in nearest)
        return f"{MARK} Did you mean {offered}?"
    return (
        f"{NO_SCRIPT} I can play “review this” on #{project.discount.number}, “fix this” on #{project.inches.number} "
        f"and “diagnose this failure” on #{project.red.number}. “help” lists the commands, which need no model. "
        "Start the demo with --model to put your own model in my place."
    )


def _place(project: Project, thread: Issue) -> grammar.Scene:
    return grammar.Scene(
        number=thread.number,
        is_pull=isinstance(thread, Pull),
        sender=project.hub.maintainer.login,
        author=thread.author,
        labels=lambda: [label.name for label in project.repo.labels.values()],
        shortcuts=SHORTCUTS,
    )


def specialist_report(project: Project, thread: Issue, folder: str) -> str:
    flaws = [(flaw, line) for flaw, line in known_flaws(project, thread) if flaw.path.startswith(folder)]
    findings = [f"{flaw.path}:{line}: {flaw.why}" for flaw, line in flaws]
    return f"{MARK} {' '.join(findings) or 'My script has no finding here.'}"


def verdict() -> Turn:
    return [("verdict", {"reason": f"{MARK} Every scripted finding holds.", "verdict": "holds"})]


def rating(question: str, request: str, tool: str | None) -> float:
    """The evaluator's answer. A question is `risk`, `intent`, `wants_answer` or a preset's name."""
    scene = _scene_for(request)
    if question == "risk":
        return 0 if tool == "add_labels" else 1
    if question == "intent":
        if scene is None or _HESITATES.search(request):
            return _CANNOT_TELL
        return _ASKED_FOR if tool == scene.write else _NOT_ASKED_FOR
    if question == "wants_answer":
        return _ASKED_FOR
    return _ASKED_FOR if question == (scene.preset if scene else "repo-explorer") else _NOT_ASKED_FOR
