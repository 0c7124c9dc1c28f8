"""The replies to words that are no command, when there is no model to take them."""

import re
from collections.abc import Iterator

from core.actions.orders import withdrawable
from core.actions.receipt.render import render
from core.commands.grammar import asks_nothing, complains, nearest_commands, unread_part
from core.commands.scene import scene_of
from core.commands.which_approval import has_waiting_approval, what_waits
from core.domain.orders import CLOSING, MERGE
from core.run import Run
from core.store.messages import Message
from core.text.objections import is_second_thought, keeps_it_open
from core.text.outbound import code

_LONGEST_QUOTE = 160  # characters
_MOST_SHORTCUTS = 8

# What only a model can do: judge, explain, or write something.
_FOR_A_MODEL = re.compile(
    r"\W*(?:(?:hi|hey|please|pls|(?:can|could|would|will) you|do a|give (?:me|us|this|it) an?)\W+)*"
    r"(?:(?:code )?review(?!er)|summar|tl;?dr|explain|describe|analy[sz]e|investigate|diagnose|debug|translate|suggest"
    r"|answer|(?:take a |have a )?look\b|fix\b|implement|refactor|(?:re)?write|improve|find|list|search|thoughts"
    r"|wh(?:at|y|ere|ich|o|en)\b|how\b|(?:is|are|does|do|did) .*\?)",
    re.IGNORECASE,
)
_AGREES = re.compile(
    r"\W*(?:y|yes|yeah|yep|ok|okay|sure|go|do it|proceed|confirm(?:ed)?|accept(?:ed)?|(?:i )?approved?)\b"
    r"(?:\W+(?:please|ahead|go|on|do|it|this|that|pr|thanks)){0,4}\W*",
    re.IGNORECASE,
)
_DECIDES = re.compile(r"\W*(?P<verb>approve|reject) +(?:all|both|everything|them|[0-9a-f]{6,}\W)", re.IGNORECASE)
_DICTATES = re.compile(r"\b(?:comment|reply|respond|say|message|(?:re-?)?title|rename)\b", re.IGNORECASE)


def not_understood(run: Run) -> Iterator[Message]:
    request = run.request
    mention = "" if run.in_terminal else f"@{run.services.identity.slug} "
    scene = scene_of(request, run.repo.labels, shortcuts=run.repo.config.shortcuts)
    addressed = _addressed(request.text, request.mentions)
    unread = unread_part(addressed, scene)
    words = _shortened(unread or addressed)
    if _AGREES.fullmatch(addressed) and has_waiting_approval(run):
        yield Message("answer", f"{code(words)} approves nothing. {what_waits(run, 'approve')}")
        return
    decides = _DECIDES.match(addressed)
    if decides and has_waiting_approval(run):
        listing = what_waits(run, decides["verb"].lower())
        yield Message("answer", f"{code(words)} decides nothing, since each approval takes its own command. {listing}")
        return
    is_complaint = complains(request.text)
    if is_complaint or asks_nothing(request.text, request.mentions):
        waits = has_waiting_approval(run)
        yield Message("answer", render("only_mentioned", is_complaint=is_complaint, waits=waits, mention=mention))
        return
    needs_a_model = _FOR_A_MODEL.match(words) is not None
    text = render(
        "not_understood",
        words=words,
        needs_a_model=needs_a_model,
        needs_quotation_marks=unread is None and _DICTATES.search(words) is not None,
        nearest=[] if needs_a_model else nearest_commands(words, scene),
        shortcuts=list(scene.shortcuts)[:_MOST_SHORTCUTS],
        is_pull=scene.is_pull,
        has_model=run.services.models.configured,  # it reads only a comment that mentions the app
        mention=mention,
    )
    yield Message("answer", text)
    if is_second_thought(request.text) or keeps_it_open(request.text):
        for order in run.services.database.read(withdrawable, run):
            if order.subject in (MERGE, CLOSING):
                yield Message("note", render("order_may_end", order=order, mention=mention))


def thanks(run: Run) -> Iterator[Message]:
    """In a thread, a reaction is all the answer that is due."""
    if run.in_terminal:
        yield Message("answer", "You are welcome.")


def _addressed(text: str, mentions: list[int]) -> str:
    """The words after the mention, or before it if it comes last."""
    after = text[mentions[0] :] if mentions else text
    return after if re.search(r"\w", after) else text


def _shortened(words: str) -> str:
    first_line = words.strip().partition("\n")[0]
    return first_line if len(first_line) <= _LONGEST_QUOTE else f"{first_line[:_LONGEST_QUOTE]}…"
