"""A pull request: merging it, whether it is a draft, its base, and its branch."""

import re

from core.commands.grammar.clause import QUOTE, Clause, NoCommand, command
from core.commands.grammar.names import branch_name
from core.commands.grammar.phrasings.fragments import GLUE, IT, IT_SURELY_IS, ITS, OF_IT, REMOVE, SET, SO, TO
from core.domain.call import Call
from core.text.label_names import matching

_IN = "(?: in| (?:in)?to (?:main|master))?"
MERGES = (
    f"/?merge{IT}{_IN}|land <it>|merge away|squash <it> in|ship (?:it|this)",
    f"/?merge{IT},? (?:with )?method:? (?:squash|rebase|merge)",
    f"/?merge{IT} (?:(?:with|using|via|by|as) (?:an? |the )?|--)?(?:squash(?:ing|ed)?|rebas(?:e|ing)|merge)"
    "(?: commit| merge| method| strategy)?",
    rf"/?merge{IT} \((?:squash|rebase)\)",
    f"/?(?:do a )?(?:squash|rebase)(?:(?:{IT}| (?:the )?commits),? (?:and|&|then|and then) |[ +/-]|-and-| \\+ )"
    f"merge{IT}{_IN}",
)
MESSAGE = (
    ",?(?: as| titled| -m| with"
    "| (?:(?:with|using|and) )?(?:the |an? |this )?(?:commit |merge )?(?:message|msg|title|subject))?:? ?<quote>"
)
DRAFT = "(?:an? )?(?:draft|wip|work[ -]in[ -]progress)(?: (?:pr|pull request|mode|state|status))?"
READY = "ready(?:[ -](?:for|to)[ -](?:(?:re-?)?review|be reviewed))?"
SWITCH = (
    f"/?(?:{SET}|mark|flag|convert|move|flip|turn|put|send|revert|return|demote|toggle|drop(?=.* to ))"
    f"{GLUE}(?: (?:status|state){GLUE})?"
)
BRANCH = f"(?: <it>| {ITS}(?:head |feature )?branch{OF_IT})"
# The branch that is merged in. Where it is named, the name is checked against the pull request's base.
BASE = "(?:the )?(?:latest |current )?(?:(?:(?:changes|commits) )?(?:from|on|in) )?(?:the )?<word>(?: branch)?"
WITH = "(?:with|from|against|to match|to(?= (?:the )?latest))"
# "Target" has many meanings, so after it the name must look like a branch's.
A_BRANCH = (
    r" (?:main|master|trunk|dev|develop|stable|next|branch|\S+/\S+|\S+\.x|release\S*|\S+-stable|v\d[\d.]*"
    f"|{QUOTE})(?: |$)"
)
NEW_BASE = "(?:the )?(?:branch )?<word>(?: branch)?(?: instead(?: of [^\\s,]+)?)?"


@command(
    *(f"(?:{phrasing}){MESSAGE}" for phrasing in MERGES),
    *(f"(?:{phrasing}),? (?:with|using|and use) <quote> as the (?:commit )?(?:message|title)" for phrasing in MERGES),
    f"squash{IT}{MESSAGE} and merge{IT}",
    spans_joints=True,  # or the title would be the pull request's
)
@command("(?:squash|rebase), merge", f"merge{IT} (?:and|&) squash{IT}", spans_joints=True)
@command(*MERGES)
def merge(clause: Clause) -> list[Call]:
    methods = {"squash": "squash", "rebase": "rebas", "merge": "merge.*merge(?! (?:message|msg|title|subject))"}
    method = next((method for method, words in methods.items() if clause.has(words)), None)
    if "quote" not in clause.slots:
        return [clause.call("merge_pull_request", method=method)]
    message = clause.spelt_out(clause.slots["quote"]).strip()
    if message.lower() in methods:  # merge with `squash`
        return [clause.call("merge_pull_request", method=message.lower())]
    # With no word between, as in "merge `main`", one word is more likely a branch.
    if not message or (" " not in message and not clause.has("message|msg|title|subject| -m| as ")):
        raise NoCommand
    return [clause.call("merge_pull_request", method=method, message=message)]


def _draft_or_ready(clause: Clause, *, draft: bool) -> list[Call]:
    """An issue cannot be either, and "WIP" is often a label. So there the words name a label, if one fits."""
    state = re.search(f"draft|wip|work.in.progress|{READY}", clause.text, re.I)
    if (
        state
        and (clause.is_on_an_issue or state[0].lower().startswith("w"))
        and matching(state[0], clause.scene.labels())
    ):
        raise NoCommand
    return [clause.call("update_pull_request", draft=draft)]


@command(
    rf"(?!update|edit|\w+ (?:an?|the) draft){SWITCH} {DRAFT}(?: again)?",
    f"/?(?:re-?)?draft{IT}|/wip|<it> should be a draft|(?:back )?to draft|/?(?:convert-to|mark-as|mark)-draft",
    f"(?:un-?mark{IT} as|(?:mark|set){IT} (?:as )?not) {READY}",
)
def draft(clause: Clause) -> list[Call]:
    if not clause.scene.is_pull and re.fullmatch("draft (?:this|it)", clause.text, re.I):
        raise NoCommand  # write a draft of it
    return _draft_or_ready(clause, draft=True)


@command(
    f"{SWITCH} {READY}(?: again)?",
    f"{IT_SURELY_IS}no longer a draft|(?:exit|leave) {DRAFT}|out of draft",
    "publish th(?:is|e) (?:draft )?(?:pr|pull request)",
    f"/?(?:{IT_SURELY_IS}|(?:the )?pr is ){READY}|/?un-?(?:draft|wip){IT}|/?mark-(?:as-)?ready",
    f"(?:take|move|bring|get|switch|convert|change|promote|remove){IT} (?:out of|off|from) {DRAFT}(?: to {READY})?",
    f"{REMOVE} {ITS}draft(?: (?:status|state|flag|mode))?{OF_IT}",
    f"(?:un-?mark{IT} as |mark{IT} as (?:not |no longer |non-?))(?:an? )?draft",
    f"(?:convert|change|switch|turn){IT} (?:to|into) a (?:regular|normal|real|full) (?:pr|pull request)",
    f"open{IT}(?: up)? for review",
)
def ready(clause: Clause) -> list[Call]:
    return _draft_or_ready(clause, draft=False)


@command(f"{SWITCH} <quote>")
def quoted_draft_or_ready(clause: Clause) -> list[Call]:
    state = clause.spelt_out(clause.slots["quote"])
    if not (clause.is_on_a_pull and re.fullmatch(f"draft|{READY}", state, re.I)) or not clause.has(" (?:as|to) "):
        raise NoCommand
    if matching(state, clause.scene.labels()):
        raise NoCommand  # quotation marks are usual around a label
    return [clause.call("update_pull_request", draft=state.lower() == "draft")]


@command(
    f"/?(?:update|sync|refresh)(?:{BRANCH}|-branch| pr)(?: {WITH} {BASE})?",
    f"/?(?:update|sync)(?: up)? {WITH} {BASE}",
    f"(?:bring{BRANCH}?|(?:get|make){BRANCH}) up[ -]to[ -]date(?: with {BASE})?",
    f"catch{BRANCH}? up (?:with|to) {BASE}",
    f"(?:merge|pull)(?: in)? {BASE} (?:back )?(?:in(?:to)?|to)(?:{BRANCH}| here)",
    f"back-?merge {BASE}|bring in (?:the )?(?:latest )?(?P<word>main|master)",
    f"(?:merge|pull) (?:in (?!the \\S+$){BASE}|{BASE} (?:in|here))",
    "(?:merge|pull) (?:the )?latest (?:from )?<word>",
    "/update|/sync",
    f"(?:<it>|{ITS}branch) is (?:out[ -]of[ -]date|behind(?: main| master)?){SO}update(?: it| the branch)?",
)
def update_branch(clause: Clause) -> list[Call]:
    if clause.scene.has_model and re.fullmatch("(?:update|sync|refresh) (?:this|it)", clause.text, re.I):
        raise NoCommand  # it may be the code that is meant
    word = clause.slots.get("word", "base")
    if re.fullmatch("base|target|upstream|latest|changes", word, re.I):
        return [clause.call("update_branch", base=None)]
    return [clause.call("update_branch", base=re.sub("^(?:origin|upstream)/", "", branch_name(clause)))]


@command("update")
def update(clause: Clause) -> list[Call]:
    if not (clause.is_first and clause.scene.is_pull):
        raise NoCommand  # it may head an afterthought
    return update_branch(clause)


@command(
    f"(?:{SET}|move|point) {ITS}(?:base(?: branch)?|(?:target|destination) branch|target(?=.*{A_BRANCH}))"
    f"{OF_IT}(?: from [^\\s,]+)?(?: back)?(?:{TO}| at) {NEW_BASE}",
    f"(?:base|target)(?={A_BRANCH}) {NEW_BASE}",
    f"/?re-?target(?:{BRANCH}| pr)?(?: from [^\\s,]+)?(?: back)?(?: (?:to|at|on|onto|against))? {NEW_BASE}",
    f"(?:/base|/?(?:change|set)-base|base(?: branch)?:|base branch) {NEW_BASE}",
    f"(?:point|aim|target|redirect){IT} (?:at|to|against)(?=.*{A_BRANCH}) {NEW_BASE}",
    f"(?:make <it> target|(?:<it> )?should target|base <it> on) {NEW_BASE}",
    f"(?:target|(?:move|switch){IT}(?: over)? to|<it> should go (?:in)?to)(?=.* branch) {NEW_BASE}",
    f"move th(?:is|e) (?:pr|pull request) to(?={A_BRANCH}) {NEW_BASE}",
    f"target(?=.* instead) {NEW_BASE}",
    "(?:use|make|set) <word> (?:as )?(?:the |its )?(?:new )?(?:base|target)(?: branch)?",
)
def change_base(clause: Clause) -> list[Call]:
    if clause.is_on_an_issue and not clause.has("base|branch"):
        raise NoCommand  # on an issue, the target may be a milestone
    return [clause.call("update_pull_request", base=branch_name(clause))]


@command(
    f"/?(?:delete|remove|clean up)[ -](?:(?:the|this|its) )?(?:(?:head|source|feature|pr|pr's) )?branch{OF_IT}",
)
def delete_head_branch(clause: Clause) -> list[Call]:
    return [clause.call("delete_branch", branch=None)]


@command(f"(?:delete|remove|clean up) {ITS}branch after(?:wards| that)?")
def delete_head_branch_afterwards(clause: Clause) -> list[Call]:
    if clause.is_first:
        raise NoCommand  # after what?
    return delete_head_branch(clause)


@command("/?(?:delete|remove)[ -](?:the )?branch <word>", "delete (?:the )?<word> branch")
def delete_branch(clause: Clause) -> list[Call]:
    return [Call("delete_branch", {"number": clause.number, "branch": branch_name(clause)})]
