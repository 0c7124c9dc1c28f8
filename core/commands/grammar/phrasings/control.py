"""Commands about the app's own work: approvals, help, status, config, cancel and undo."""

import re

from core.commands.grammar.clause import Clause, NoCommand, cannot_apply, command
from core.commands.grammar.names import NOT_A_NAME
from core.domain.call import Call


@command("/?(?P<verb>approve|reject)(?: <word>)?")
def decide(clause: Clause) -> list[Call]:
    word = clause.slots.get("word", "")
    token = clause.spelt_out(word).strip().lower()
    if word and (NOT_A_NAME.fullmatch(word) or token == "cancel" or not re.fullmatch(r"\w[\w-]{0,39}", token)):
        raise NoCommand
    if clause.has("^/approve") and not re.fullmatch("[0-9a-f]{8}", token):
        raise cannot_apply(
            "Prow's `/approve` approves the code, which takes a review on GitHub.",
            "To approve an action that waits, comment `approve` with no slash.",
        )
    return [Call(clause.slots["verb"].lower(), {"id": token or None})]


@command(
    "(?:/|--)?(?:help(?: me)?|commands|usage)|what can you do|how do (?:i use you|you work)"
    "|(?:show|list) (?:me )?(?:the |your )?commands",
    only_reads=True,
)
def show_help(clause: Clause) -> list[Call]:
    return [Call("help", {})]


@command(
    "(?:/|show (?:me )?(?:the |your )?)?status|what(?:'s| is) (?:pending|waiting|(?:the|your) status)", only_reads=True
)
def status(clause: Clause) -> list[Call]:
    return [Call("status", {})]


@command("(?:/|show (?:me )?(?:the |your )?)?(?:config(?:uration)?|settings)", only_reads=True)
def config(clause: Clause) -> list[Call]:
    return [Call("config", {})]


@command("/?(?:cancel|stop|abort)(?: (?:it|that|this|everything))?")
def cancel(clause: Clause) -> list[Call]:
    return [Call("cancel", {})]


@command(
    "/?undo(?: it| that| this)?",
    "undo (?:(?:the |your |my )?last(?: action| change| request| command| one)?|your (?:action|change))",
    "undo what you (?:just )?did",
)
def undo(clause: Clause) -> list[Call]:
    return [Call("undo", {})]
