"""Turns other ways of giving an order into the imperative, which is all that the phrasings need to know.

"Closing this", "we can close this" and "this can be closed" are all "close this".
"""

import re

# Verbs whose endings are regular, less a final "e". Control words such as "approve" count only as they are.
_VERBS = re.findall(
    r"\S+",
    "add ask assign backport change claim clear close convert delete draft drop flag hold label lock mark merge "
    "milestone move pin put reassign relabel remove rename reopen re-open request rerun re-run restart retarget "
    "retitle retry revert set squash switch tag take unassign unlabel unlock unpin update",
)
_IRREGULAR = {"held": "hold", "taken": "take", "retried": "retry", "made": "make", "making": "make"}
_SAME_AS_PARTICIPLE = ("put", "set", "rerun", "re-run")

_IT = r"this(?: one| issue| pr| pull request| thread)?|it|the (?:issue|pr|thread)|#\d+"
_PASSIVE = re.compile(
    rf"(?:(?:(?P<subject>{_IT}) )?(?:can|should|needs to|is (?:ready|good|safe|ok) to)(?: now| safely| just)? be"
    rf"|(?:get|have|make|i(?:'d| would) like|i want) (?P<object>{_IT})"
    rf"|(?:make sure|ensure)(?: that)? (?P<ensured>{_IT}) (?:is|gets)) (?P<verb>[a-z-]+)(?P<rest>.*)",
    re.I,
)
_PROGRESSIVE = re.compile(r"(?!updating$)(?:i'm |i am |we're )?(?P<verb>[a-z-]+ing)\b(?P<rest>.*)", re.I)
_PROPOSAL = re.compile(
    r"(?:we can|you (?:can|may)|(?:i|we)(?:'d| would) like to|(?:i|we) (?:want|need) to|(?:it's )?time to|feel free to"
    r"|(?:i'm )?going to|gonna|(?:(?:it's|this is) )?(?:ok(?:ay)?|safe|fine|good) to)"
    r"(?: (?:now|just|safely|go ahead and))* (?P<order>(?!approve|reject).+)",
    re.I,
)
# Other words for the thread, and for a pull request.
_THIS = re.compile(
    r"\bthis (?:bug report|feature request|bug|report|question|request|proposal|task|item)\b(?![-/'])"
    r"|(?<=\w )(?<!the )(?<!this )ticket\b",
    re.I,
)
_THIS_PR = re.compile(
    r"\b(?:this (?:merge request|mr|fix|patch|change)|(?:these|the) changes)\b(?![-/'])"
    r"|(?<!the )(?<!this )\bpull request$",
    re.I,
)
# After these verbs, "this change" is what the thread holds or discusses.
_ABOUT_THE_CONTENT = re.compile(
    "undo|cancel|stop|abort|update|sync|refresh|rename|call|name|draft|remove|drop|take", re.I
)


def _forms(verb: str, ending: str) -> list[str]:
    """Both "labeling" and "labelling". The one that is no English does no harm."""
    return [verb.removesuffix("e") + ending, verb + verb[-1] + ending]


_BY_PROGRESSIVE = {form: verb for verb in _VERBS for form in _forms(verb, "ing")} | _IRREGULAR
_BY_PARTICIPLE = {form: verb for verb in _VERBS for form in _forms(verb, "ed")} | _IRREGULAR
_BY_PARTICIPLE |= {verb: verb for verb in _SAME_AS_PARTICIPLE}


def with_plain_object(words: str) -> str | None:
    """So that "close this bug" reads as "close this"."""
    if _ABOUT_THE_CONTENT.match(words):
        return None
    plain = _THIS_PR.sub("this PR", _THIS.sub("this", words))
    return plain if plain != words else None


def from_progressive(words: str) -> str | None:
    found = _PROGRESSIVE.fullmatch(words)
    if found and (verb := _BY_PROGRESSIVE.get(found["verb"].lower())):
        return verb + found["rest"]
    return None


def from_proposal(words: str) -> str | None:
    if proposal := _PROPOSAL.fullmatch(words):
        return proposal["order"]
    found = _PASSIVE.fullmatch(words)
    if found and (verb := _BY_PARTICIPLE.get(found["verb"].lower())):
        thread = found["subject"] or found["object"] or found["ensured"] or "this"
        return f"{verb} {thread}{found['rest']}"
    return None
