"""The sweep for stale threads."""

from typing import Any

from core.commands.grammar.clause import Clause, command
from core.domain.automation import NEVER
from core.domain.call import Call

_PULLS = "(?:prs|pull[ -]requests)"
_KINDS = f"(?: (?:issues(?: (?:and|&) {_PULLS})?|{_PULLS}(?: (?:and|&) issues)?))?"
_DAYS = r"(?: (?:after |older than )?(?P<days>[1-9]\d{0,3})(?: ?d| days?)?)?"
_PULLS_TOO = f"(?P<too>,? (?:including {_PULLS}|(?:and )?{_PULLS} too))?"
_CLOSING = (
    r"(?:,? (?:and |then |and then )?(?:(?P<never>(?:never clos(?:e|ing)|without closing)(?: them)?)"
    r"|clos(?:e|ing)(?: them)? (?:(?:after|in) )?(?:another )?(?P<grace>\d{1,4})(?: more)? days?(?: later)?))?"
)


# Read apart, "stale and close after 7 days" would close the thread that it was written in.
@command(f"/?stale{_KINDS}{_DAYS}{_PULLS_TOO}{_CLOSING}", spans_joints=True)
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
    if "never" in clause.slots:
        arguments["days_before_close"] = NEVER
    elif "grace" in clause.slots:
        arguments["days_before_close"] = int(clause.slots["grace"])
    return [Call("stale", arguments)]
