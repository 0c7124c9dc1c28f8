"""The sweep for stale threads."""

from typing import Any

from core.commands.grammar.clause import Clause, NoCommand, command
from core.domain.automation import NEVER
from core.domain.call import Call
from core.errors import Problem

_NUMERALS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNTS = {"a": 1} | {word: count for count, word in enumerate(_NUMERALS, 1)}
_DAYS_IN = {"d": 1, "w": 7, "m": 30, "y": 365}  # by the unit's first letter
_COUNT = rf"(?:\d{{1,4}}|(?:{'|'.join(_COUNTS)})(?= ))"
_UNIT = "(?:d|days?|w|weeks?|months?|years?)"

_PULLS = "(?:prs|pull[ -]requests)"
_KINDS = f"(?: (?:issues(?: (?:and|&) {_PULLS})?|{_PULLS}(?: (?:and|&) issues)?))"
_IDLE = rf"(?: (?:after |older than )?(?!0)(?P<idle>{_COUNT})(?: ?(?P<idleunit>{_UNIT})(?: of inactivity)?)?)?"
_PULLS_TOO = f"(?P<too>,? (?:including {_PULLS}|(?:and )?{_PULLS} too))?"
_THEN_CLOSE = "[,;]? (?:and |then |and then )?clos(?:e|ing)(?: them)?"
_CLOSING = (
    "(?:[,;]? (?:and |then |and then )?(?P<never>(?:never clos(?:e|ing)|without closing)(?: them)?)"
    f"|{_THEN_CLOSE} (?:(?:after|in) )?(?:another |a further )?(?P<grace>{_COUNT})(?: more)?"
    f"(?: ?(?P<graceunit>{_UNIT}))?(?: more| later)?)?"
)
_SWEEP = f"(?:/?stale{_KINDS}?|(?:mark|sweep|close) stale{_KINDS}){_IDLE}{_PULLS_TOO}"


# Read apart, "stale and close after 7 days" would close the thread that it was written in.
@command(f"{_SWEEP}{_CLOSING}", spans_joints=True)
def stale(clause: Clause) -> list[Call]:
    if not clause.is_first and clause.text.lower() == "stale":
        raise NoCommand  # in "lock, stale", it is the other command's reason
    arguments: dict[str, Any] = {"days": _days(clause, "idle")}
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
        arguments["days_before_close"] = _days(clause, "grace")
    return [Call("stale", arguments)]


@command(f"{_SWEEP}{_THEN_CLOSE} (?:after|in|on) [^,;]+", spans_joints=True)
def stale_with_another_time(clause: Clause) -> list[Call]:
    """A time in other words, such as hours or a date, is not about this thread either."""
    fix = "Write it as in `stale after 60 days and close after 7 days`."
    return [Call("stale", {}, refusal=Problem("CANNOT_APPLY", "`stale` counts whole days.", fix))]


def _days(clause: Clause, slot: str) -> int | None:
    if slot not in clause.slots:
        return None
    words = clause.slots[slot].lower()
    count = _COUNTS[words] if words in _COUNTS else int(words)
    unit = clause.slots.get(f"{slot}unit", "days").lower()
    return count * _DAYS_IN[unit[0]]
