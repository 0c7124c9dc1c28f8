"""The sweep for stale threads."""

from typing import Any

from core.commands.grammar.clause import Clause, command
from core.domain.call import Call

_PULLS = "(?:prs|pull[ -]requests)"
_KINDS = f"(?: (?:issues(?: (?:and|&) {_PULLS})?|{_PULLS}(?: (?:and|&) issues)?))?"
_DAYS = r"(?: (?:after |older than )?(?P<days>[1-9]\d{0,3})(?: ?d| days?)?)?"
_PULLS_TOO = f"(?P<too>,? (?:including {_PULLS}|(?:and )?{_PULLS} too))?"


@command(f"/?stale{_KINDS}{_DAYS}{_PULLS_TOO}")
def stale(clause: Clause) -> list[Call]:
    days = clause.slots.get("days")
    arguments: dict[str, Any] = {"days": int(days) if days else None}
    kinds = []
    if clause.has("issues") or "too" in clause.slots:
        kinds.append("issue")
    if clause.has(_PULLS):
        kinds.append("pull")
    if kinds:
        arguments["kinds"] = kinds
    return [Call("stale", arguments)]
