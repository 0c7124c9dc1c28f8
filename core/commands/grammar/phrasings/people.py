"""Assignees and reviewers."""

import re

from core.commands.grammar.clause import AND, Clause, NoCommand, command
from core.commands.grammar.names import is_ordinary_word
from core.commands.grammar.phrasings.fragments import FROM_IT, IT, ITS, OF_IT, ON_IT, REMOVE, SET, THE, TO
from core.domain.call import Call
from core.text.remarks.english import is_order
from core.text.remarks.resemblance import is_known

REVIEW = "(?:(?:an?|the|another|a (?:new|fresh|second)) )?(?:code |re-?)?reviews?"
A_FURTHER = "(?:(?:the|an?|another|a second|an (?:additional|extra)) )?"
REQUEST = "(?:(?:re-?)?request(?: for)?|ask(?: for)?|get|needs?|add(?= review ))"
WITHDRAW = f"(?:{REMOVE}|cancel|withdraw|retract|dismiss|rescind)"
LOOK = "(?:(?:re-?)?review|(?:take|have) (?:a|another) look(?: at)?|look (?:at|over)|check(?= th(?:is|e) pr))"
OWNERS = (
    "(?:(?:the |its |a )?(?:(?:relevant|right|appropriate) )?(?:code[ -]?|file )?owners?"
    "(?: file| of (?:these|the changed) files)?"
    "|whoever owns (?:this|it|(?:this|the) code|(?:these|the changed|the) files))"
)
I_WILL = "(?:i(?= take this)|i'll|i will|i can|let me|i'd like to|i want to)"
ANOTHER = r"(?P<new>me|@[\w-]{1,39}(?:/[\w-]+)?)"
LOGIN = r"@?[a-z0-9][\w-]{0,38}"
# People and teams, of whom some are written without an @.
_NAME = r"(?:the )?(?:team )?@?[a-z0-9][\w-]{0,38}(?:/[\w-]+)?(?: team)?"
NAMES = rf"(?P<who>{_NAME}(?:(?:{AND}| (?=@)){_NAME})*)"
_NO_LOGIN = re.compile(
    "reviewers?|reviews?|assignees?|milestones?|maintainers?|owners?|team|author|reporter|op|myself|yourself|ghost"
    "|priority|type|user|copilot|ci|back|bug|people|self|check|blame|code|security|design|thorough|full|quick|proper|new|more|peer|final|second",
    re.I,
)


def _asking_for_a_review(who: str) -> list[str]:
    return [
        f"{REQUEST} {REVIEW}{OF_IT} (?:from|by|of|to) {who}{ON_IT}(?: again)?",
        f"(?:ask|ping|cc|call|tag|request|invite|assign|add|get|(?:loop|pull|bring) in) {who} "
        f"(?:to {LOOK}{IT}|(?:for )?{REVIEW}{OF_IT})(?: again)?",
        f"(?:have|let)(?! me ) {who} {LOOK}{IT}",
        f"(?:add|request|assign|set|make|put|tag|invite) {who} (?:as |to )?{A_FURTHER}reviewers?{ON_IT}",
        f"(?:(?:add|request|assign|{SET}) {THE})?reviewers?{TO} {who}{ON_IT}",
        f"(?:put|add) {who} (?:on|to) the review",
        f"assign (?:the )?review{OF_IT} to {who}",
        f"(?:send|pass|hand|give|assign){IT} to {who} for {REVIEW}",
        f"{REQUEST} {THE}{who}(?:'s?)? (?:reviews?|eyes){ON_IT}",
        rf"(?:/cc|/?(?:re-?)?request[ -]reviews?:?|/reviewers?|/assign[ -]reviewers?|r\?"
        f"|review(?::| by| from| request:?)) {who}",
    ]


def _names(clause: Clause) -> list[str]:
    """Those in the `who` slot, each with its @ if it had one."""
    names = [
        re.sub("^(?:the )?(?:team )?| team$", "", name, flags=re.I)
        for name in re.split(f"{AND}| (?=@)", clause.slots["who"], flags=re.I)
    ]
    names = [f"@{clause.scene.sender}" if name.lower() == "me" else name for name in names]
    if any(is_ordinary_word(name.lower()) or _NO_LOGIN.fullmatch(name) for name in names):
        raise NoCommand
    return names


def _listed_names(clause: Clause) -> list[str]:
    """In "r? ann and explain", the last word may be a further wish. With no model, it is looked up as a name."""
    names = _names(clause)
    who = clause.slots["who"]
    ends_in_a_name = re.search(r"[@/][\w-]+$| team$", who, re.I)
    ends_in_a_remark = re.search(r", (?!and )\S+$", who) and is_known(names[-1].lower())  # "r? ann, urgent"
    if len(names) > 1 and not ends_in_a_name and (clause.scene.has_model or ends_in_a_remark):
        raise NoCommand
    return names


def _logins(clause: Clause) -> list[str]:
    """Those in the `who` slot, where no team can be meant."""
    if re.search(r"/|\b(?:the|team)\b", clause.slots["who"], re.I):
        raise NoCommand
    return _listed_names(clause)


def _unchecked_logins(clause: Clause) -> list[str]:
    """For a command that does not look its names up, so that after the first, a word of English is a further wish."""
    names = _logins(clause)
    if any(is_known(name.lower()) or is_order(name.lower()) for name in names[1:]):
        raise NoCommand
    return [name.removeprefix("@") for name in names]


@command(*_asking_for_a_review("<people>"), r"r\?<people>", "(?:(?:re-?)?request|/review|review(?= @)) <people>")
def request_review(clause: Clause) -> list[Call]:
    return [clause.call("request_reviewers", reviewers=clause.people(teams=True))]


@command(
    *_asking_for_a_review(OWNERS),
    "code[ -]?owners?'? review",
    f"(?:request|ask|ping|cc|notify|loop in|add|tag|assign(?: <it> to)?) {OWNERS}{ON_IT}",
    f"(?:assign|add|pick|find|choose|request|get|auto-?assign) (?:an? |the |some )?reviewers?{ON_IT}"
    f"(?: (?:from|using|per|based on|according to) {OWNERS})?",
    f"(?:ask|get|find) some(?:one|body) to {LOOK}{IT}",
    f"/auto-?cc|/?request[ -]{REVIEW}{ON_IT}",
)
def request_code_owners(clause: Clause) -> list[Call]:
    return [clause.call("request_code_owners")]


@command(*_asking_for_a_review(NAMES))
def request_review_by_name(clause: Clause) -> list[Call]:
    return [clause.call("request_review_by_name", names=_listed_names(clause))]


def _removing_a_reviewer(who: str) -> list[str]:
    return [
        f"(?:{REMOVE}|take|un-?assign|un-?request) (?:the )?{who}(?: team)? (?:(?:off )?as|from|off(?: of)?) "
        f"(?:an? |{ITS})(?:list of )?(?:requested )?review(?:ers?)?(?: list| requests?)?{OF_IT}",
        f"(?:{REMOVE}|un-?assign|un-?request) (?:the )?reviewers?:? {who}{FROM_IT}",
        f"{WITHDRAW} {THE}review requests? (?:for|from|to|of) {who}{FROM_IT}",
        f"{WITHDRAW} {who}'s review request{FROM_IT}",
        f"un-?request (?:{REVIEW} (?:from |by |of |for )?)?{who}(?:'s review)?{FROM_IT}",
        f"(?:/?un-?cc|/remove-reviewers?) {who}",
    ]


@command(*_removing_a_reviewer("<people>"), "/uncc", f"{WITHDRAW} my review request")
def remove_reviewers(clause: Clause) -> list[Call]:
    return [clause.call("remove_reviewers", reviewers=clause.people(teams=True))]


@command(
    f"(?:replace|swap) <people> (?:with|for) {ANOTHER} as {THE}reviewer",
    f"(?:replace|swap|change) (?:the )?reviewer(?: from)? <people> (?:with|for|to) {ANOTHER}",
    f"(?:{REQUEST} {REVIEW} from|r\\?) {ANOTHER} instead of <people>",
)
def replace_reviewer(clause: Clause) -> list[Call]:
    return request_review(clause.with_slots(people=clause.slots["new"])) + remove_reviewers(clause)


@command(
    f"(?:replace|swap) (?P<old>{LOGIN}) (?:with|for) (?P<who>{LOGIN}) as {THE}reviewer",
    f"(?:replace|swap|change) (?:the )?reviewer(?: from)? (?P<old>{LOGIN}) (?:with|for|to) (?P<who>{LOGIN})",
    f"(?:{REQUEST} {REVIEW} from|r\\?) (?P<who>{LOGIN}) instead of (?P<old>{LOGIN})",
)
def replace_reviewer_by_login(clause: Clause) -> list[Call]:
    return request_review_by_name(clause) + remove_reviewer_by_login(clause.with_slots(who=clause.slots["old"]))


@command(*_removing_a_reviewer(NAMES))
def remove_reviewer_by_login(clause: Clause) -> list[Call]:
    return [clause.call("remove_reviewers", reviewers=_unchecked_logins(clause))]


@command(
    f"/?assign{IT}(?: (?:back |over )?to|:)? <people>{ON_IT}(?: for (?:triage|investigation|follow-?up))?",
    f"(?:add|set|make|put) <people> (?:as |to )?{THE}assignees?(?: (?:on|to|for|of) <it>)?",
    f"(?:(?:add|set) {THE})?assignees?{TO} <people>{ON_IT}",
    f"(?:(?:hand|pass|route) <it>|(?:give|delegate){IT}) (?:over |off )?to <people>",
    "assign <people> <it>",
    "make <people> the owner of <it>|put <people> on <it>|let <people> (?:take|handle) <it>",
    f"/assign{IT}|/?(?:self[ -]?assign|claim|take|grab){IT}(?: for myself)?",
    f"{I_WILL} (?:take(?: care of)?|claim|grab|handle|work on|own) <it>(?: on)?",
    f"mine|dibs|sign me up|i(?:'ve)? got this(?: one)?|put my name on <it>|assign{IT} (?:to )?self",
    f"{I_WILL} (?:pick <it> up|pick up <it>|take it from here|have this one)",
    "assign <it> for <people>",
)
def assign(clause: Clause) -> list[Call]:
    return [clause.call("add_assignees", assignees=clause.people())]


@command(
    f"/?assign{IT}(?: to|:)? {NAMES}",
    f"(?:add|set|make) {NAMES} (?:as )?{THE}assignees?",
    f"(?:add|set) {THE}assignees?{TO} {NAMES}",
    f"(?:give|hand) <it> (?:over )?to {NAMES}",
)
def assign_by_login(clause: Clause) -> list[Call]:
    """One name goes to GitHub as it is, since anyone who has commented can be assigned."""
    names = _logins(clause)
    if len(names) == 1:
        return [clause.call("add_assignees", assignees=_unchecked_logins(clause))]
    return [clause.call("assign_by_name", names=names)]


@command(
    f"/?un-?assign(?: <it> from| from|:)? <people>{FROM_IT}",
    f"/?un-?assign(?: self)?|/?(?:un-?claim|untake){IT}",
    f"(?:{REMOVE}|take) <people> (?:as|from|off) {THE}assignees?(?: list)?{OF_IT}",
    f"{REMOVE} (?:the )?assignees?:? <people>{FROM_IT}",
    f"(?:{REMOVE}|release|give up) (?:my|<people>'s) (?:assignment|claim){FROM_IT}",
)
def unassign(clause: Clause) -> list[Call]:
    return [clause.call("remove_assignees", assignees=clause.people())]


@command("(?:remove|drop) <people>(?: from <it>)?", "take <people> off(?: of)?(?: <it>)?")
def take_off(clause: Clause) -> list[Call]:
    if clause.scene.is_pull:
        raise NoCommand  # as an assignee, or as a reviewer?
    return unassign(clause)


@command(
    f"/?release[ -](?:the )?assignment{OF_IT}",
    f"/?un-?assign (?:<it>|(?:every(?:one|body)|all(?: assignees)?){FROM_IT})",
    f"{REMOVE} (?:all (?:the )?|{ITS})(?:current )?(?:assignees?|assignments?){OF_IT}",
)
def unassign_all(clause: Clause) -> list[Call]:
    return [clause.call("unassign_all")]


@command(f"/?un-?assign {NAMES}{FROM_IT}", f"{REMOVE} {NAMES} (?:as|from) {THE}assignees?")
def unassign_by_login(clause: Clause) -> list[Call]:
    return [clause.call("remove_assignees", assignees=_unchecked_logins(clause))]


@command(f"re-?assign{IT} from <people> to {ANOTHER}", f"assign{IT}(?: to)? {ANOTHER} instead of <people>")
def hand_over(clause: Clause) -> list[Call]:
    return assign(clause.with_slots(people=clause.slots["new"])) + unassign(clause)


@command(f"re-?assign{IT}(?: to)? <people>")
def reassign(clause: Clause) -> list[Call]:
    return [clause.call("reassign_by_name", names=[f"@{login}" for login in clause.people()], old=None)]


@command(f"re-?assign{IT}(?: from (?P<old>{LOGIN}))? to {NAMES}")
def reassign_by_login(clause: Clause) -> list[Call]:
    old = _unchecked_logins(clause.with_slots(who=clause.slots["old"]))[0] if "old" in clause.slots else None
    return [clause.call("reassign_by_name", names=_logins(clause), old=old)]
