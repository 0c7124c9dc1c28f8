"""Closing a thread, with its reason, and reopening it."""

import re

from core.commands.grammar.clause import Clause, NoCommand, command
from core.commands.grammar.phrasings.fragments import IT
from core.domain.call import Call

CLOSE_AS = rf"/?close{IT}(?:,? as |[,:]? | [-–—] | \()"
NOT_PLANNED = "not[ _-]planned|unplanned|won['’]?t[ -]?(?:fix|do)"
DUPLICATE = "(?:a )?dup(?:e|licate)?"


@command(
    rf"{CLOSE_AS}{DUPLICATE}(?:(?: of)? <number>)?\)?",
    f"(?:/|mark{IT} as ){DUPLICATE}(?: of)? <number>",
    f"(?P<bare>{DUPLICATE}) of <number>",
)
def close_as_duplicate(clause: Clause) -> list[Call]:
    if "bare" in clause.slots and not clause.is_first:
        raise NoCommand  # after another command, it is that command's reason
    if "number" not in clause.slots:
        return [clause.call("close_issue", reason="duplicate")]
    original = int(re.sub(r"\D", "", clause.slots["number"]))
    return [clause.call("close_issue", reason="duplicate", duplicate_of=original)]


@command(
    rf"{CLOSE_AS}(?:{NOT_PLANNED}|<quote>)\)?",
    f"close{IT} as (?:stale|invalid|spam|out of scope|(?:can'?t|cannot) repro(?:duce)?|not reproducible)",
)
def close_as_not_planned(clause: Clause) -> list[Call]:
    if "quote" in clause.slots and not re.fullmatch(NOT_PLANNED, clause.spelt_out(clause.slots["quote"]), re.I):
        raise NoCommand
    return [clause.call("close_issue", reason="not_planned")]


@command(rf"/?close{IT}(?: out| as (?:completed?|done|fixed|resolved)| completed| \(completed\))?")
def close(clause: Clause) -> list[Call]:
    return [clause.call("close_issue", reason="completed")]


@command(f"/?re-?open{IT}", "open <it> again")
def reopen(clause: Clause) -> list[Call]:
    return [clause.call("update_issue", state="open")]
