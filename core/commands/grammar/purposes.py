"""What a comment's commands are for, which decides the reasons that may be given for them."""

import re
from collections.abc import Iterable, Iterator

from core.commands.grammar.phrasings.labels import is_hold
from core.domain.call import Call
from core.text.remarks.reasons import Purpose

_BY_NAME = {
    "close_issue": [Purpose.CLOSE],
    "close_later": [Purpose.CLOSE, Purpose.ASK, Purpose.WAIT],
    "undo": [Purpose.PUT_RIGHT],
    "remove_label": [Purpose.PUT_RIGHT],
    "lock_conversation": [Purpose.LOCK],
    "unlock_conversation": [Purpose.UNLOCK],
    "pin_issue": [Purpose.PIN],
    "set_issue_type": [Purpose.CLASSIFY],
    "ask_for": [Purpose.ASK],
    "remove_assignees": [Purpose.LEAVE],
    "unassign_all": [Purpose.LEAVE],
    "remove_reviewers": [Purpose.LEAVE],
    "assign_by_name": [Purpose.HAND_OVER],
    "reassign_by_name": [Purpose.HAND_OVER],
    "request_reviewers": [Purpose.HAND_OVER],
    "request_review_by_name": [Purpose.HAND_OVER],
    "set_milestone": [Purpose.SCHEDULE, Purpose.LEAVE],
    "rerun_failed_checks": [Purpose.RERUN],
    "rerun_job": [Purpose.RERUN],
    "remind": [Purpose.WAIT, Purpose.ASK],
    "stale": [Purpose.SWEEP],
}
_ASKS_THE_AUTHOR = re.compile(r"needs?\b|waiting.(?:on|for).(?:author|op|user|re(?:porter|sponse))|info|question", re.I)
_ASKS_FOR_A_REVIEW = re.compile(r"(?:needs?|waiting.(?:on|for)|awaiting|ready.for).review", re.I)
_MARKS_A_DUPLICATE = re.compile(r"\bdup", re.I)
_ASKS_FOR_HELP = re.compile(r"help.wanted|good.first|up.for.grabs|prs?.welcome", re.I)


def purposes_of(calls: Iterable[Call], sender: str) -> set[Purpose]:
    return {purpose for call in calls for purpose in _purposes(call, sender)}


def _purposes(call: Call, sender: str) -> Iterator[Purpose]:
    if is_hold(call):
        yield Purpose.HOLD
    elif call.name == "update_pull_request" and "draft" in call.args:
        yield Purpose.DRAFT if call.args["draft"] else Purpose.READY
    elif call.name == "update_issue" and call.args.get("state") == "open":
        yield from (Purpose.REOPEN, Purpose.PUT_RIGHT)
    elif call.name == "add_assignees":
        yield Purpose.TAKE if call.args["assignees"] == [sender] else Purpose.HAND_OVER
    elif call.name == "add_labels":
        yield Purpose.CLASSIFY
        if any(map(_ASKS_THE_AUTHOR.search, call.args["labels"])):
            yield Purpose.ASK
        if any(map(_ASKS_FOR_A_REVIEW.search, call.args["labels"])):
            yield Purpose.READY
        if any(map(_ASKS_FOR_HELP.search, call.args["labels"])):
            yield Purpose.LEAVE
        if any(map(_MARKS_A_DUPLICATE.search, call.args["labels"])):
            yield Purpose.DUPLICATE
    elif call.name == "close_issue" and call.args["reason"] == "duplicate":
        yield from (Purpose.CLOSE, Purpose.DUPLICATE)
    else:
        yield from _BY_NAME.get(call.name, [Purpose.OTHER])
