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
from core.text.objections import is_second_thought
from core.text.outbound import code
from core.text.remarks.doubts import is_courtesy
from core.text.timestamps import timestamp
from core.tools.context import Context
from core.tools.declare import Ground

_DECISION = re.compile(r"(?<!\w)(?P<verb>approve|reject)\b(?: +`?[0-9a-f]{8}\b`?)?[.!,]?", re.IGNORECASE)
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
    review_id: int | None = None  # of a comment on the diff: the review that it is part of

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
    is_approving = post.get("state") == "APPROVED"
    review_id = post.get("pull_request_review_id")
    return Reply(kind, post["id"], number, author, words, is_request, remarks, is_approving, review_id)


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
        return not is_second_thought(rest)
    return is_courtesy(rest) and context.role_of(reply.author) >= Role.WRITE


def says_nothing_against(context: Context, reply: Reply) -> bool:
    """Courtesy, or a request about something else, which gets its own answer."""
    if not reply.is_request:
        return is_courtesy(reply.words)
    if is_decision_or_query(context, reply) or is_about_another_order(reply):
        return True
    return not (_DECISION.search(reply.words) or is_second_thought(reply.words))


def is_about_another_order(reply: Reply) -> bool:
    return reply.is_request and _ABOUT_ANOTHER_ORDER.fullmatch(reply.words) is not None


def withdrawal_grounds(context: Context) -> list[Ground]:
    text = _how_request_was_withdrawn(context)
    return [Ground(name="request withdrawn", text=text, against=True)] if text else []


def _how_request_was_withdrawn(context: Context) -> str | None:
    """A sentence, if its comment has been deleted, or edited so that it no longer asks."""
    request = context.request
    thread = request.thread
    source = request.source
    if thread is None or thread.kind == "discussion" or source.kind not in _COMMENT_PATHS or not source.id:
        return None
    listed = read_posts(context, thread.number, thread.kind == "pull")[source.kind]
    post = next((post for post in listed if post["id"] == source.id), None)
    post = post or context.api.find(_COMMENT_PATHS[source.kind], source.id)  # a list can lag behind
    if post is None:
        return "The request has been deleted."
    now = _reply(context, source.kind, thread.number, post)
    is_struck_out = request.is_mention and not now.is_request
    is_taken_back = is_second_thought(now.words) and not is_second_thought(request.text)
    return "The request has been edited, and may no longer be meant." if is_struck_out or is_taken_back else None
