"""Reactions, dictated comments, and requests to the author."""

import re

from core.commands.grammar.clause import AND, Clause, NoCommand, command
from core.commands.grammar.phrasings.fragments import ON_IT, THE
from core.domain.call import Call

WANTED = (
    "(?:(?:an?|the|some|their) )?(?:(?:minimal|small|full|exact|debug) )?"
    "(?:repro(?:duction|ducer)?(?: steps| case)?|steps to reproduce|reproducible example|(?<=minimal )example|mre"
    "|logs?|version(?: number| info)?)"
)
REACTIONS = {
    "+1": r"\+1|thumbs?[ -]?up|👍[🏻-🏿]?",
    "-1": r"-1|thumbs?[ -]?down|👎[🏻-🏿]?",
    "laugh": "laugh|smile|😄",
    "confused": "confused|😕",
    "heart": "heart|❤\ufe0f?",
    "hooray": "hooray|tada|party|🎉",
    "rocket": "rocket|🚀",
    "eyes": "eyes|👀",
}
REACTION = f"{THE}:?(?P<emoji>{'|'.join(REACTIONS.values())}):?(?: emoji)?"


@command(
    f"/?react(?: to <it>)?(?: with)? {REACTION}{ON_IT}",
    f"(?:add|leave|put|give(?: <it>)?) {REACTION} reaction{ON_IT}",
    f"(?:add|leave|put|give <it>) (?=an? |[^ -~]){REACTION}{ON_IT}",
)
def react(clause: Clause) -> list[Call]:
    content = next(name for name, words in REACTIONS.items() if re.fullmatch(words, clause.slots["emoji"], re.I))
    return [clause.call("add_issue_reaction", content=content)]


@command(
    f"(?:/?comment|(?:reply|respond)(?: to (?:them|the (?:author|reporter)))?|answer|say|post"
    "|tell (?:them|the (?:author|reporter))"
    f"|(?:add|leave|post|write) (?:an? |the |this )?(?:comment|reply|note|message)){ON_IT}"
    f"(?: with| saying| that says)?:? ?<quote>{ON_IT}"
)
def comment(clause: Clause) -> list[Call]:
    body = clause.spelt_out(clause.slots["quote"])
    if not body.strip():
        raise NoCommand
    return [Call("add_issue_comment", {"number": clause.number, "body": body})]  # on a discussion, no number


@command(
    "(?:ask(?: them| (?:the )?(?:author|reporter|op|user))? (?:for|to (?:provide|share|add|attach|post))|request) "
    f"(?P<what>{WANTED}(?:{AND}{WANTED})*)(?: from (?:them|(?:the )?(?:author|reporter|op|user)))?{ON_IT}"
)
def ask_for(clause: Clause) -> list[Call]:
    words = re.findall("repro|mre|example|log|version", clause.slots["what"].lower())
    what = dict.fromkeys({"mre": "repro", "example": "repro", "log": "logs"}.get(word, word) for word in words)
    return [clause.call("ask_for", what=list(what))]
