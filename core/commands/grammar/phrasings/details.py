"""A thread's title, milestone and type."""

import re

from core.commands.grammar.clause import QUOTE, Clause, NoCommand, cannot_apply, command
from core.commands.grammar.names import proper_name
from core.commands.grammar.phrasings.fragments import FROM_IT, GLUE, IT, IT_IS, ITS, OF_IT, ON_IT, REMOVE, SET, SO, TO
from core.commands.grammar.unquoted import looks_like_a_title
from core.domain.call import Call
from core.text.label_names import matching

MOVE = (
    f"(?:{SET}|add|move|put|place|assign|attach|push|bump|punt|defer|schedule|slate|plan|(?:re-?)?target|include|file"
    "|get|stick|track|use|apply|give|mark|tag|link|slot|throw|shift|reassign)"
)
CLASSIFY = f"(?:{SET}|mark|classify|give|convert|turn|assign|add|use|apply|flag|(?:<it> )?should (?:be|have))"
VERSION = r"(?P<name>v?\d+\.[\w.-]+|v\d+)"
FROM_OLD = f"(?: from {QUOTE}(?= to))?"
_TYPES_IN_CODE = {"object", "string", "str", "int", "integer", "number", "boolean", "bool", "array", "module", "ignore"}
USUAL_TYPE = "(?P<name>bug|feature|task|epic)"


# A title without quotation marks has been set aside as a quoted one is: see `quotes.py`.
@command(
    f"/?re-?title{IT}{FROM_OLD}{TO} ?<quote>",
    f"(?:{SET}|fix|correct|reword|rename) {ITS}title{OF_IT}{FROM_OLD}{TO} ?<quote>",
    f"replace {ITS}title with <quote>",
    f"(?:/|new )?title{TO} ?<quote>",
    f"{ITS}title(?: should (?:be|read|say):?|:) ?<quote>",
    "(?:title <it>(?: as)?|give <it> the title) <quote>",
    "(?:use|set) <quote> as (?:the |its )?(?:new )?title",
)
def retitle(clause: Clause) -> list[Call]:
    title = " ".join(clause.spelt_out(clause.slots["quote"]).split())
    if not title:
        raise NoCommand
    return [clause.call("update_issue", title=title)]


@command(
    f"/?rename(?:{IT}| issue| pr){FROM_OLD}{TO} ?<quote>",
    f"{SET} {ITS}name{OF_IT}{TO} <quote>",
)
def rename(clause: Clause) -> list[Call]:
    """With one word, as in "rename this to `parse_args`", it is the code that is meant."""
    is_one_word = " " not in clause.spelt_out(clause.slots["quote"])
    if is_one_word and not clause.has(r"^/|\b(?:issue|pr|pull request)\b|#"):
        raise NoCommand
    return retitle(clause)


@command("(?:call|name) <it> <quote>")
def call_it(clause: Clause) -> list[Call]:
    if not looks_like_a_title(clause.spelt_out(clause.slots["quote"])):
        raise NoCommand  # let's call it "done"
    return rename(clause)


@command(
    f"(?:/?|{SET} {ITS})milestone{TO} (?:clear|none|remove|unset|nothing)",
    f"(?!delete)(?:{REMOVE}|reset) {ITS}(?:current )?milestone{OF_IT}",
    f"(?:remove|drop|take|pull|move){IT} (?:from|out of|off(?: of)?) {ITS}(?:current )?milestone",
    f"/?(?:(?:un|de)-?milestone|(?:remove|clear)-milestone){IT}",
)
def clear_milestone(clause: Clause) -> list[Call]:
    return [clause.call("set_milestone", title=None)]


@command(
    f"(?:remove|drop|clear|unset) (?:the <name> milestone|(?:the )?milestone <name>){FROM_IT}",
    f"(?:remove|drop|take|pull|move){IT} (?:from|out of|off(?: of)?) (?:(?:the )?<name> milestone|milestone <name>)",
)
def clear_named_milestone(clause: Clause) -> list[Call]:
    return [clause.call("set_milestone", title=None, only_from=proper_name(clause))]


@command(
    f"{MOVE}{GLUE} milestone{OF_IT} from \\S+ to <name>",
    f"/?(?:{MOVE}{GLUE} (?:(?:issue|pr) )?|the |its )?milestone(?: of <it>)?{TO}{GLUE} <name>{ON_IT}",
    f"{MOVE}{GLUE} <name>(?: as {ITS}| )milestone{ON_IT}",
    f"{VERSION} milestone",
    "(?:<it> )?(?:belongs|goes|should go|should be|is(?= for))"
    " (?:in|into|to|for) (?:the <name> milestone|milestone <name>)",
    f"(?:schedule|slate|plan|punt|defer|postpone){IT} (?:for|to) {VERSION}",
)
def set_milestone(clause: Clause) -> list[Call]:
    is_a_plain_word = re.fullmatch("[a-z ]+", clause.slots["name"])
    if is_a_plain_word and clause.scene.has_model and not clause.has("^/|^milestone|:| (?:to|in|into|as) "):
        raise NoCommand  # "add milestone support"
    return [clause.call("set_milestone", title=proper_name(clause))]


@command(
    f"(?:move|push|bump(?= this| it)|add|put|target|slot|assign|aim|<it> (?:can|should) go)"
    f"{GLUE} (?:version |release )?{VERSION}",
    f"(?:move|push|put|punt|defer){GLUE} (?P<name>backlog|next release)",
)
def move_to_a_version(clause: Clause) -> list[Call]:
    """On a pull request, the version may be that of a branch or a dependency. It may also be a label."""
    if clause.scene.is_pull or matching(clause.slots["name"], clause.scene.labels()):
        raise NoCommand
    return set_milestone(clause)


@command(
    f"(?:{REMOVE}|reset) {ITS}type{OF_IT}",
    f"(?:{SET} {ITS}|issue |/issue-)?type{TO} (?:clear|none)",
)
def clear_type(clause: Clause) -> list[Call]:
    return [clause.call("set_issue_type", name=None)]


@command(
    f"{CLASSIFY}{GLUE} (?:issue )?type(?: of <it>)?(?: from \\S+)?{TO}{GLUE} <name>{ON_IT}",
    f"{CLASSIFY}{GLUE} <name>(?: as {ITS}| )(?:issue )?type{ON_IT}",
    f"(?:/?issue[ -]type|/?set-type)(?: is|{TO}) <name>",
    f"{IT_IS}(?:an? )?{USUAL_TYPE}{SO}set {ITS}type(?: accordingly)?",
)
def set_type(clause: Clause) -> list[Call]:
    if clause.is_on_a_pull and not clause.has("issue"):
        if re.fullmatch(USUAL_TYPE, clause.slots["name"], re.I) and clause.has(f"^{SET} .*type"):
            raise cannot_apply("Only an issue has a type.", "On a pull request, use a label.")
        raise NoCommand  # there, it is a type in the code
    may_add_a_label = clause.has("^(?:add|apply|mark|flag|assign)")
    if may_add_a_label and matching(f"type {clause.slots['name']}", clause.scene.labels()):
        raise NoCommand  # as "add type: bug" does
    return [clause.call("set_issue_type", name=proper_name(clause))]


@command("(?:type(?::| =| ->)|/type|(?:the |its )?type should be) <name>", f"type{IT}(?: as)?(?: an?)? {USUAL_TYPE}")
def type_alone(clause: Clause) -> list[Call]:
    name = proper_name(clause)
    if name in _TYPES_IN_CODE:
        raise NoCommand
    labels = clause.scene.labels()
    if matching(f"type: {name}", labels) or (clause.has("^/") and any(matching(word, labels) for word in name.split())):
        raise NoCommand  # the label may be meant
    return set_type(clause)


@command(
    f"(?:make <it>|(?:convert|change|turn){IT} (?:to|into)) an? {USUAL_TYPE}(?: issue)?",
    f"mark{IT} as an? (?P<name>task)",
)
def make_it_a_type(clause: Clause) -> list[Call]:
    if matching(clause.slots["name"], clause.scene.labels()):
        raise NoCommand
    return set_type(clause)
