"""What the pages suggest to the visitor. A sentence is offered only while it would do something in that thread."""

from dataclasses import dataclass

from sandbox import git
from sandbox.state import Issue, Pull
from sandbox.web.guide import Guide, Suggestion
from sandbox.web.pages import checks_of
from webapp.demo.project import Project
from webapp.demo.script import known_flaws

_INTRODUCTION = (
    "This repository has the real Countersign installed. Pick a thread, and press a suggestion above its comment box "
    "or write your own. `@countersign help` lists the commands. Switch to **stranger** at the top to be ignored."
)
_WITHOUT_TRIAGE = "`triage` and `similar` cannot learn in this demo. The terminal says why."

_APPROVE = Suggestion("approve", "does the same as the Approve button")
_BACKPORT = Suggestion("backport to 1.x", "works out the backport, and shows you its diff first")
_CLAIM = Suggestion("claim", "is a shortcut that the config opens to anyone")
_CLOSE = Suggestion("close as not planned", "closes it at once")
_CLOSE_LATER = Suggestion("close in 14 days unless the author replies", "closes it later, unless the stranger answers")
_DIAGNOSE = Suggestion("diagnose this failure", "asks the model whether the change is at fault")
_EXPLAIN = Suggestion("explain the cause", "asks the model")
_FIX = Suggestion("fix this", "has the model write a fix, which waits for you with its diff")
_LABEL = Suggestion("label this as a bug and ask for a repro", "happens at once")
_LABEL_BY_PATHS = Suggestion("label by paths and size", "labels it by .github/labeler.yml and by its length")
_MERGE = Suggestion("squash and merge", "waits for your approval")
_MERGE_WHEN_GREEN = Suggestion("merge when green", "merges this red pull request once CI passes, if you approve")
_NEEDS_REPRO = Suggestion("needs-repro", "is a shortcut from the config: a label and a saved reply")
_READY = Suggestion("mark as ready", "takes it out of draft")
_RELEASE = Suggestion("release v1.2.3", "writes the notes, and waits for your approval")
_REOPEN = Suggestion("reopen", "reopens it at once")
_RERUN = Suggestion("re-run failed checks", "turns the check green, since its failure is flaky")
_REVERT = Suggestion("revert this", "proposes the pull request that takes it back")
_REVIEW = Suggestion("review this", "has the model review it, and each finding checked")
_SIMILAR = Suggestion("similar", "finds likely duplicates")
_STALE = Suggestion("stale", "warns on the other idle issue, once you approve")
_TRIAGE = Suggestion("triage", "labels it as the maintainer labelled earlier issues, with no model")
_UNDO = Suggestion("undo", "takes back what the app last did here")
_UNHOLD = Suggestion("unhold", "takes the hold off, once you approve")
_WHY_RED = Suggestion("why is CI failing?", "quotes the lines of the log that matter")


def guide(project: Project, notice: str, can_triage: bool) -> Guide:
    introduction = _INTRODUCTION if can_triage else f"{_INTRODUCTION}\n\n{_WITHOUT_TRIAGE}"
    return Guide(notice, introduction, _Suggestions(project, can_triage).on)


@dataclass
class _Suggestions:
    project: Project
    can_triage: bool

    def on(self, thread: Issue) -> list[Suggestion]:
        hub = self.project.hub
        if hub.visitor is hub.stranger:
            return self._for_a_stranger(thread)
        if any("approve" in check.buttons for check in checks_of(thread)):
            return [_APPROVE]
        fitting = self._on_pull(thread) if isinstance(thread, Pull) else self._on_issue(thread)
        return [each for each in fitting if not self._was_asked(thread, each)]

    def _was_asked(self, thread: Issue, suggestion: Suggestion) -> bool:
        own = [each.body for each in thread.comments if each.author == self.project.hub.maintainer.login]
        return f"@countersign {suggestion.request}" in own

    def _for_a_stranger(self, thread: Issue) -> list[Suggestion]:
        if thread.state != "open" or isinstance(thread, Pull):
            return []
        ignored = Suggestion("label wontfix", "is ignored, since a stranger has no say")
        return [ignored] if thread.assignees else [_CLAIM, ignored]

    def _on_issue(self, issue: Issue) -> list[Suggestion]:
        project = self.project
        if issue.state != "open":
            return [_REOPEN] if issue.number > project.history_size else []
        # A comment ends its own thread's idleness, so `stale` needs another to act on.
        if issue in project.idle and any(_is_untouched(other) for other in project.idle if other is not issue):
            return [_STALE]
        if known_flaws(project, issue):
            return [_FIX, _EXPLAIN]
        fitting = []
        if self.can_triage and issue is project.unlabelled:  # the one issue that is known to have a duplicate
            fitting += [_SIMILAR] if issue.labels else [_TRIAGE, _SIMILAR]
        if not issue.labels:
            return [*fitting, _LABEL, _NEEDS_REPRO, _CLOSE]
        if self._was_asked(issue, _LABEL):
            fitting.append(_UNDO)
        return [*fitting, _CLOSE_LATER, _CLOSE]

    def _on_pull(self, pull: Pull) -> list[Suggestion]:
        repo = pull.repo
        if pull.merged:
            if pull is not self.project.area_fix:
                return []
            return [_BACKPORT, _REVERT] if "v1.2.3" in repo.tags else [_BACKPORT, _RELEASE, _REVERT]
        if pull.state != "open":
            return [_REOPEN]
        if pull.draft:
            return [_READY]
        if "hold" in pull.labels:
            return [_UNHOLD]
        latest = {check.name: check for check in git.checks(repo, pull.head_sha) if not check.ours}
        if any(check.conclusion == "failure" for check in latest.values()):
            return [_MERGE_WHEN_GREEN, _RERUN, _WHY_RED, _DIAGNOSE]
        labelling = [] if pull.labels else [_LABEL_BY_PATHS]
        if known_flaws(self.project, pull):
            return [_FIX if pull.reviews else _REVIEW, *labelling]
        return [_MERGE, *labelling]


def _is_untouched(issue: Issue) -> bool:
    return issue.updated_at == issue.created_at
