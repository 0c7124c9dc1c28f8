"""What people have written since a request, which may speak against the write that it asked for."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

from core.domain.roles import Role
from core.errors import Problem
from core.parallel import parallel
from core.text.inbound import visible
from core.text.mail import start_of_mail_tail, without_sign_off
from core.text.mention import Addressed, find_request
from core.text.outbound import code
from core.text.remarks.doubts import doubt_after, is_courtesy
from core.text.timestamps import timestamp
from core.tools.context import Context
from core.tools.declare import Ground

_DECISION = re.compile(r"(?<!\w)(?P<verb>approve|reject)\b(?: +`?[0-9a-f]{8}\b`?)?[.!,]?", re.IGNORECASE)
_SECOND_THOUGHT = re.compile(
    r"\b(open|keep|not|don['\u2019]?t|wait|stop|hold|cancel|abort|withdraw|disarm|(de|un)queue)\b"
    r"|\b(disable|turn off)[ -]auto|\bmerge off\b|\b(from|out of) the (merge )?queue|(?<!\S)r-(?!\S)",
    re.IGNORECASE,
)
# Statements that would be plain remarks beside a command, and are warnings under a pull request that is to be merged.
_WARNING = re.compile(
    r"(?:\bnot|n['\u2019]t)\b[^.!?\n]{0,40}\b(?:ready|merg|ship|land|safe)"
    r"|\b(?:breaks|broke|needs more|found an? (?:bug|regression|problem))\b"
    r"|\b(?:lgtm|good(?: to (?:me|go|merge))?|fine|ok(?:ay)?|ready|approv\w+),? (?:but|once|when|after|as soon as)\b",
    re.IGNORECASE,
)
# Words by which an approving review may ask for something before the merge.
_RESERVATION = re.compile(
    r"\?|n['\u2019]t\b|\b(?:but|though|except|modulo|if|unless|once|when|after|before|until|first|then|pending|assuming"
    r"|provided|subject to|please|should|must|needs?|let['\u2019]?s|merg\w+|land\w*)\b",
    re.IGNORECASE,
)
# Narrower than a warning, for people whose other remarks do not count.
_STOPS_A_MERGE = re.compile(
    r"(?:\bdo not|\bdon['\u2019]?t|\b(?:should|must)(?: not|n['\u2019]t)|\blet['\u2019]?s not) "
    r"(?:be )?(?:merge|land|ship)"
    r"|(?:\bnot|n['\u2019]t) (?:quite |yet )?ready\b|\bhold (?:on|off|the merge)\b|\bplease (?:wait|hold|stop)\b"
    r"|\b(?:cancel|stop|abort) (?:the )?(?:auto-?)?merge|\A\W*(?:wait|stop)(?:[,.!:]|\Z)",
    re.IGNORECASE,
)
# A request about a reminder or a backport holds words, such as "cancel", that would be taken for a second thought.
_VERSION = r"[a-z-]*+[\d/][\w./+-]*+"
_ABOUT_ANOTHER_ORDER = re.compile(
    r"\W*+(?:please )?(?:remind (?:me|us)\b[^.!?\n]*+|cancel (?:the |my |all )?(?:reminders?|(?:\S++ )?backports?"
    rf"(?: (?:to|for|on) \S++| {_VERSION})?(?:,? (?:and )?{_VERSION})*+))\W*+",
    re.IGNORECASE,
)
_ONLY_READS = re.compile(r"\W*(status|help|config)\W*", re.IGNORECASE)
_SLASH_COMMANDS = re.compile(r"(?:/[a-z][\w-]*+(?: [^\n]*+)?(?:\s++|\Z))++")  # one a line
_COMMENT_PATHS = {"comment": "issues/comments/{}", "review_comment": "pulls/comments/{}"}


@dataclass(frozen=True)
class Reply:
    """A comment, a review or a comment on the diff."""

    kind: str  # as a request's source names it
    id: int
    number: int
    author: str
    words: str  # those that its author visibly wrote
    is_request: bool  # to this app, or by a slash command to any bot
    remarks: str = ""  # of a request to this app: the lines that do not mention it
    is_approving: bool = False  # of a review

    def objection(self, asked_for: str) -> Ground:
        text = f"{code(self.author)} has commented on #{self.number} since {asked_for} was asked for."
        return Ground(name=f"{self.kind} {self.id}", text=text, against=True)


def reviews(context: Context, number: int) -> list[Any]:
    return list(context.api.every("pulls/{}/reviews", number))


def _comments(context: Context, path: str, number: int) -> list[Any]:
    return list(context.api.every(path, number, since=timestamp(context.request.at)))


def read_posts(context: Context, number: int, is_pull: bool) -> dict[str, list[Any]]:
    """By kind. They include the request itself, if it was made there."""
    reads = {"comment": partial(context.once, _comments, "issues/{}/comments", number)}
    if is_pull:
        reads["review_comment"] = partial(context.once, _comments, "pulls/{}/comments", number)
        reads["review"] = partial(context.once, reviews, number)
    return dict(zip(reads, parallel(*reads.values()), strict=True))


def replies_since_request(context: Context, number: int, is_pull: bool) -> list[Reply]:
    source = context.request.source
    asked_at = timestamp(context.request.at)
    found = []
    for kind, posts in read_posts(context, number, is_pull).items():
        for post in posts:
            written_at = post.get("submitted_at") or post.get("created_at") or ""  # a review in draft has neither
            # GitHub's times are whole seconds. Within one, ids tell the order.
            is_later = (written_at, post["id"]) > (asked_at, 0 if source.kind == "body" else source.id)
            is_the_request = (kind, post["id"]) == (source.kind, source.id)
            if is_later and not is_the_request and not context.wrote(post["user"]):
                found.append(_reply(context, kind, number, post))
    return found


def _reply(context: Context, kind: str, number: int, post: dict[str, Any]) -> Reply:
    body = post["body"] or ""
    try:
        addressed = find_request(body, context.login)
        words = addressed.text if addressed else without_sign_off(visible(body[: start_of_mail_tail(body)])).strip()
    except Problem:  # too large to parse
        addressed = None
        words = body
    is_request = addressed is not None or _SLASH_COMMANDS.fullmatch(words) is not None
    author = (post["user"] or {"login": "ghost"})["login"]
    remarks = _remarks(addressed) if addressed else ""
    return Reply(kind, post["id"], number, author, words, is_request, remarks, post.get("state") == "APPROVED")


def _remarks(addressed: Addressed) -> str:
    mentioning = {addressed.text.count("\n", 0, place) for place in addressed.mentions}
    return "\n".join(line for index, line in enumerate(addressed.text.split("\n")) if index not in mentioning)


def is_decision_or_query(context: Context, reply: Reply) -> bool:
    """Such as the approval itself. A `reject` that the app cannot carry out is none: its words still count."""
    if not reply.is_request:
        return False
    decision = _DECISION.search(reply.words)
    if decision is None:
        return _ONLY_READS.fullmatch(reply.words) is not None
    rest = f"{reply.words[: decision.start()]}\n{reply.words[decision.end() :]}"
    if decision["verb"].lower() == "approve":
        return not _SECOND_THOUGHT.search(rest)
    return is_courtesy(rest) and context.role_of(reply.author) >= Role.WRITE


def says_nothing_against(context: Context, reply: Reply) -> bool:
    """Courtesy, or a request about something else, which gets its own answer."""
    if not reply.is_request:
        return is_courtesy(reply.words)
    if is_decision_or_query(context, reply) or is_about_another_order(reply):
        return True
    return not (_DECISION.search(reply.words) or _SECOND_THOUGHT.search(reply.words))


def is_about_another_order(reply: Reply) -> bool:
    return reply.is_request and _ABOUT_ANOTHER_ORDER.fullmatch(reply.words) is not None


def approves_without_reserve(reply: Reply) -> bool:
    """An approving review has given its verdict, so its words count against a merge only if they hold it back."""
    if reply.is_request or not reply.is_approving:
        return False
    return not any(words.search(reply.words) for words in (_RESERVATION, _SECOND_THOUGHT, _WARNING, _STOPS_A_MERGE))


def is_plain_remark(reply: Reply) -> bool:
    if reply.is_request or _WARNING.search(reply.words):
        return False
    return doubt_after(reply.words, reply.number) is None


def asks_not_to_merge(reply: Reply) -> bool:
    return _STOPS_A_MERGE.search(reply.words) is not None


def is_request_deleted(context: Context) -> bool:
    request = context.request
    thread = context.request.thread
    source = request.source
    if thread is None or thread.kind == "discussion" or source.kind not in _COMMENT_PATHS or not source.id:
        return False
    listed = read_posts(context, thread.number, thread.kind == "pull")[source.kind]
    if any(post["id"] == source.id for post in listed):
        return False
    return context.api.find(_COMMENT_PATHS[source.kind], source.id) is None  # a list can lag behind
