"""Assignees and reviewers."""

from core.commands.grammar.clause import Clause, command
from core.commands.grammar.phrasings.fragments import FROM_IT, IT, ON_IT, THE
from core.domain.call import Call


@command(
    f"/?assign{IT}(?: to|:)? <people>{ON_IT}",
    f"(?:/assign|self[ -]assign|claim){IT}",
    f"(?:add|set|make) <people> (?:as |to )?{THE}assignees?(?: (?:on|to|for|of) <it>)?",
    "(?:give|hand) <it> to <people>",
)
def assign(clause: Clause) -> list[Call]:
    return [clause.call("add_assignees", assignees=clause.people())]


@command(
    f"/?un-?assign(?: <it> from)? <people>{FROM_IT}",
    "/?unassign",
    f"(?:remove|drop) <people> (?:as|from) {THE}assignees?(?: (?:on|from|of) <it>)?",
)
def unassign(clause: Clause) -> list[Call]:
    return [clause.call("remove_assignees", assignees=clause.people())]


@command(
    f"(?:(?:re-?)?request|ask for|get) {THE}reviews?(?: (?:on|of|for) <it>)? (?:from|by) <people>{ON_IT}",
    f"ask <people> (?:to review{IT}|to take a look|for (?:a )?review(?: (?:on|of) <it>)?)",
    f"(?:add|request|assign|set) (?:<people> as {THE}reviewers?|reviewers?:? <people>){ON_IT}",
    f"request <people>'s review{ON_IT}",
    r"(?:/cc|/?request[ -]review|/reviewers?|r\?) <people>",
)
def request_review(clause: Clause) -> list[Call]:
    return [clause.call("request_reviewers", reviewers=clause.people(teams=True))]
