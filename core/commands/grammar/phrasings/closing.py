"""Closing a thread, with its reason or a comment, and reopening it."""

import re

from core.commands.grammar.clause import QUOTE, Clause, NoCommand, command
from core.commands.grammar.phrasings.comments import comment
from core.commands.grammar.phrasings.fragments import BECAUSE, IT, IT_IS, IT_SURELY_IS, ITS, SET, SO, THE
from core.domain.call import Call
from core.text.label_names import matching

CLOSE = f"/?close(?: out)?{IT}(?: out| off| down| up)?"
_REFERENCE = (
    rf"(?:(?:pr|pull request|issue|commit|version|release) )?(?:#\d+|(?!\d+[ap]m)v?\d[\w.+-]*|[0-9a-f]{{7,40}}|{QUOTE})"
    r"|main|master|trunk|the (?:latest|last|current) (?:release|version)|https?://\S+"
)
_REFERENCES = rf"(?:{_REFERENCE})(?:(?:,| and) #\d+)*"
DONE = "completed?|done|fixed|resolved|solved|implemented|answered|addressed|shipped"
COMPLETED = (
    f"(?:{DONE}|(?:released|merged|landed|closed)(?= ))(?: (?:in|by|via|with|on|as of) {_REFERENCES})?(?: already)?"
    rf"|#\d+ (?:(?:is |was |has |has been )?(?:merged|landed)|fixe[sd] (?:it|this))"
)
NOT_PLANNED = (
    "not[ _-]?planned|unplanned|(?:won'?t|will not)[ -]?(?:fix|do|implement|be fixed)|declined|rejected"
    "|cancell?ed|works for me|irrelevant|unactionable|no longer reproducible"
    "|stale|inactive|inactivity|abandoned|obsolete|superseded|outdated|too old"
    "|(?:no|lack of|missing|insufficient) (?:response|reply|activity|interest|info(?:rmation)?|repro(?:duction)?)"
    "|not actionable|(?:an? )?(?:user|configuration) error"
    "|invalid|spam|off[ -]topic|out[ -]of[ -]scope|not (?:a bug|an issue)|no longer (?:relevant|needed|applicable)"
    "|not needed|unsupported|not supported|(?:an )?upstream(?: issue| bug)?|incomplete|a support (?:question|request)"
    "|by design|(?:works|working) as (?:intended|designed|expected)|(?:expected|intended) behaviou?r"
    "|(?:we|i)(?: won't| will not| don't plan to|(?: aren't|'re not|'m not) going to)"
    " (?:fix|do|implement|support) (?:this|it|that)"
    "|(?:(?:we|i) )?(?:can'?t|cannot|couldn'?t|unable to) repro(?:duce)?(?: it| this)?|not reproducible|unreproducible"
    f"|(?:superseded by|replaced by|in favou?r of) (?:{_REFERENCE})"
)
DUPLICATE = "(?:an? )?dup(?:e|licate)?"
ORIGINAL = (
    r"(?: (?:of|to|with|for)|,? see|:)? \(?(?:of |see )?(?:(?:issue|pr|pull request) )?#?(?P<original>[1-9]\d{0,9})"
)
REASON = f"(?:(?P<completed>{COMPLETED})|(?P<unplanned>{NOT_PLANNED})|(?P<duplicate>{DUPLICATE})(?:{ORIGINAL})?)"
CLOSE_FOR_A_REASON = rf"{CLOSE}{BECAUSE}{IT_IS}{REASON}\)?"
SAYING = (
    ",? (?:with|saying|commenting|replying|with (?:an? |the |this |the following )?(?:closing )?"
    "(?:comment|message|note|reply|reason|text)(?: saying| of| that says)?|--comment|-[cm]):? ?<quote>"
)


@command(
    CLOSE_FOR_A_REASON,
    f"{IT_IS}{REASON}{SO}(?:{CLOSE}|closing{IT})",
    rf"{CLOSE},? in favou?r of #(?P<original>[1-9]\d{{0,9}}),? (?:as |\(){DUPLICATE}\)?",
    f"{IT_IS}(?:the )?same as #(?P<original>[1-9]\\d{{0,9}}){SO}{CLOSE} as {DUPLICATE}",
    f"{CLOSE} as (?P<unplanned>not (?:going to|our|an?) [a-z]+(?: [a-z]+)?)",
    f"{CLOSE},? (?:it|this) duplicates #(?P<original>[1-9]\\d{{0,9}})",
    f"{CLOSE},? and mark{IT} as (?P<duplicate>{DUPLICATE}){ORIGINAL}",
    spans_joints=True,
)
@command(
    f"{CLOSE}(?: without merging(?: it)?| unmerged)?",
    "resolve th(?:is|e) issue|decline th(?:is|e) (?:pr|pull request)",
    f"(?:mark{IT} as|{SET} {ITS}(?:status|state) to) closed",
    f"(?:/|(?:mark|flag){IT} (?:as )?)(?P<duplicate>{DUPLICATE}){ORIGINAL}",
)
def close(clause: Clause) -> list[Call]:
    if "original" in clause.slots:
        return [clause.call("close_issue", reason="duplicate", duplicate_of=int(clause.slots["original"]))]
    if "duplicate" in clause.slots:
        return [clause.call("close_issue", reason="duplicate")]
    if "unplanned" in clause.slots:
        return [clause.call("close_issue", reason="not_planned")]
    return [clause.call("close_issue", reason="completed" if "completed" in clause.slots else None)]


@command(f"{IT_SURELY_IS}{DUPLICATE}(?= of |:| #){ORIGINAL}", f"(?:this|it) duplicates{ORIGINAL}")
def duplicate_of(clause: Clause) -> list[Call]:
    if not clause.is_first:
        raise NoCommand  # after another command, it is that command's reason
    return close(clause)


@command(rf"{CLOSE}{BECAUSE}<quote>\)?", f"{CLOSE} with <quote>")
def close_for_a_quoted_reason(clause: Clause) -> list[Call]:
    reason = clause.spelt_out(clause.slots["quote"]).replace("’", "'")
    if re.fullmatch(NOT_PLANNED, reason, re.I):
        return [clause.call("close_issue", reason="not_planned")]
    if re.fullmatch("completed?", reason, re.I) or (clause.has(" as ") and re.fullmatch(DONE, reason, re.I)):
        return [clause.call("close_issue", reason="completed")]
    if re.fullmatch(DUPLICATE, reason, re.I):
        return [clause.call("close_issue", reason="duplicate")]
    raise NoCommand


@command(
    f"{CLOSE}{SAYING}",
    f"{CLOSE_FOR_A_REASON}(?:{SAYING}|: <quote>)",
    f"{CLOSE}{SAYING},? as {REASON}",
    f"{CLOSE}:? <quote>",
)
def close_with_a_comment(clause: Clause) -> list[Call]:
    return comment(clause) + close(clause)


@command(f"mark{IT} (?:as )?(?P<name>(?P<completed>{COMPLETED})|(?P<unplanned>not[ _-]?planned))")
def mark_as_closed(clause: Clause) -> list[Call]:
    # On a pull request, it may be a review's thread that is resolved.
    if clause.scene.is_pull or matching(clause.slots["name"], clause.scene.labels()):
        raise NoCommand
    return close(clause)


@command(
    f"/?(?:re[ -]?open|un-?close){IT}(?: again)?",
    "open again",
    "open <it> (?:again|back up|up again)",
    f"open {THE}(?:issue|pr) again",
)
def reopen(clause: Clause) -> list[Call]:
    return [clause.call("update_issue", state="open")]


@command(f"/?re-?open{IT}{SAYING}")
def reopen_with_a_comment(clause: Clause) -> list[Call]:
    return comment(clause) + reopen(clause)
