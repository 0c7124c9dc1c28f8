"""Releases and their notes."""

import re

from core.commands.grammar.clause import Clause, NoCommand, command
from core.commands.grammar.phrasings.fragments import THE
from core.domain.call import Call

_RELEASE_NOTES = "(?:/|(?:draft|write|generate|show|prepare) (?:the )?)?release[ -]notes"


@command(_RELEASE_NOTES, only_reads=True)
def release_notes(clause: Clause) -> list[Call]:
    return [Call("release_notes", {})]


# After "on", only what looks like a branch counts, since "on Friday" is a time.
_FROM_BRANCH = (
    r"(?: (?:from|on(?= the \S+ (?:branch|line)| branch | \S*\w[./]\w| main$| master$))"
    r" (?:the )?(?:branch )?(?P<target>[^\s,]+)(?: branch| line)?)?"
)


@command(f"{_RELEASE_NOTES} for <word>{_FROM_BRANCH}", only_reads=True)
def release_notes_for(clause: Clause) -> list[Call]:
    return [Call("release_notes", _tag_and_target(clause))]


_TAG = "[,:]?(?: (?:for|of|tagged|called|named|as|with (?:the )?tag))?(?: (?:version|tag))? <word>"
_KIND = "(?:draft )?(?:pre[ -]?release|(?:full|final|stable) release)|draft(?: release)?"


@command(
    f"(?:/|(?:cut|create|publish|make|prepare|tag) {THE}(?:new )?)?release{_TAG}"
    f"(?: as (?:a )?(?P<kind>{_KIND}))?{_FROM_BRANCH}(?(kind)|(?: as (?:a )?(?P<kind_last>{_KIND}))?)"
)
def release(clause: Clause) -> list[Call]:
    arguments: dict[str, str | bool] = {**_tag_and_target(clause)}
    kind = (clause.slots.get("kind") or clause.slots.get("kind_last") or "").lower()
    if "draft" in kind:
        arguments["draft"] = True
    if "pre" in kind:
        arguments["prerelease"] = True
    elif kind not in ("", "draft", "draft release"):
        arguments["prerelease"] = False
    return [Call("release", arguments)]


@command(
    f"/?(?:(?:new )?draft|(?:create|make|prep(?:are)?|cut|start|open) {THE}(?:new )?draft)(?: of| for| up)?[ -]"
    f"{THE}(?:new )?(?:github )?(?P<kind>pre-?)?release{_TAG}{_FROM_BRANCH}",
    f"(?:draft|(?:create|make|prepare) {THE}draft(?: of| for)?) {THE}<word> (?P<kind>pre-?)?release{_FROM_BRANCH}",
    f"(?:create|make|prepare|cut) {THE}<word> draft release{_FROM_BRANCH}",
    r"release <word> (?:\(draft\)|--draft)",
    f"(?:create|make|prepare) {THE}release draft{_TAG}{_FROM_BRANCH}",
    f"draft (?=v?\\d+\\.)<word>{_FROM_BRANCH}",
    spans_joints=True,
)
def draft_release(clause: Clause) -> list[Call]:
    arguments: dict[str, str | bool] = {**_tag_and_target(clause), "draft": True}
    if "kind" in clause.slots:
        arguments["prerelease"] = True
    return [Call("release", arguments)]


@command(f"(?:draft|(?:create|make|prepare) {THE}draft) {THE}(?:new |next )?release")
def draft_release_without_a_tag(clause: Clause) -> list[Call]:
    return [Call("release", {"tag": None, "draft": True})]


def _tag_and_target(clause: Clause) -> dict[str, str]:
    tag = clause.spelt_out(clause.slots["word"])
    if not re.fullmatch(r"(?=.*\d)[\w@][\w.+/@-]{0,99}", tag):
        raise NoCommand
    if not clause.slots.get("target"):
        return {"tag": tag}
    target = clause.spelt_out(clause.slots["target"])
    if not re.fullmatch(r"[\w@][\w.+/@-]{0,254}", target) or target.lower() in ("here", "this", "it"):
        raise NoCommand
    return {"tag": tag, "target": target}
