"""Locking a conversation, and pinning an issue."""

import re

from core.commands.grammar.clause import Clause, NoCommand, cannot_apply, command
from core.commands.grammar.phrasings.closing import CLOSE, REASON, close
from core.commands.grammar.phrasings.fragments import BECAUSE, IT, IT_IS, OF_IT, REMOVE, SO
from core.domain.call import Call

# GitHub's four reasons, and the words for each.
REASONS = {
    "off-topic": "(?:(?:going|gone|getting) )?off[ _-]?topic",
    "too heated": "(?:things (?:are|got) )?(?:getting )?(?:too[ _-]?)?heated",
    "resolved": "resolved",
    "spam": "spam(?:my|ming)?",
}
WHY = f"(?P<why>{'|'.join(REASONS.values())})"
_TALK = "(?:conversation|discussion|thread|(?:further )?comments|comment section|issue|pr)"
CONVERSATION = f"(?: <it>| (?:the |this )?{_TALK}{OF_IT})?"
LOCK = f"/?lock(?: down| up)?{CONVERSATION}(?: down| up)?"


@command(
    LOCK,
    rf"{LOCK}{BECAUSE}(?:{IT_IS}{WHY}|<quote>)\)?",
    f"{IT_IS}{WHY}{SO}(?:{LOCK}|locking{IT})",
    "freeze th(?:is|e) (?:thread|conversation|discussion)",
    "(?:disable|turn off) comments (?:on <it>|here)",
)
def lock(clause: Clause) -> list[Call]:
    why = clause.spelt_out(clause.slots.get("why") or clause.slots.get("quote", ""))
    reason = next((reason for reason, words in REASONS.items() if re.fullmatch(words, why, re.I)), None)
    if why and not reason:
        raise NoCommand
    return [clause.call("lock_conversation", reason=reason)]


@command(
    rf"(?:{CLOSE}(?:,? and| &| \+|,) {LOCK}|{LOCK}(?:,? and| &| \+|,) {CLOSE}){BECAUSE}{IT_IS}{REASON}\)?",
    f"{IT_IS}{REASON}{SO}{CLOSE} (?:and|&) {LOCK}",
    spans_joints=True,
)
def close_and_lock(clause: Clause) -> list[Call]:
    """The reason is that of the closing, and of the lock too if GitHub has it for locks."""
    reason = next((reason for reason, words in REASONS.items() if clause.has(words)), None)
    return [*close(clause), clause.call("lock_conversation", reason=reason)]


@command(f"/?un-?lock{CONVERSATION}(?: again)?", f"(?:{REMOVE}|lift) the lock{OF_IT}")
def unlock(clause: Clause) -> list[Call]:
    return [clause.call("unlock_conversation")]


@command(f"/?pin{IT}(?: to the top)?")
def pin(clause: Clause) -> list[Call]:
    _require_an_issue(clause)
    return [clause.call("pin_issue")]


@command(f"/?un-?pin{IT}")
def unpin(clause: Clause) -> list[Call]:
    _require_an_issue(clause)
    return [clause.call("unpin_issue")]


def _require_an_issue(clause: Clause) -> None:
    """On a pull request it may be a dependency that is pinned, so a model gets the request if there is one."""
    if clause.is_on_a_pull:
        raise cannot_apply("Only an issue can be pinned.", "Ask on one, or give its number.")
