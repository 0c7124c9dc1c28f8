"""The sweep for stale threads."""

from core.commands.grammar.clause import Clause, command
from core.domain.call import Call


@command(r"/?stale(?: issues)?(?: (?:after |older than )?(?P<days>[1-9]\d{0,3})(?: ?d| days?)?)?")
def stale(clause: Clause) -> list[Call]:
    return [Call("stale", {"days": int(days) if (days := clause.slots.get("days")) else None})]
