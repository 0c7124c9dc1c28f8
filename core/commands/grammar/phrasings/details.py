"""A thread's title, milestone and type."""

from core.commands.grammar.clause import Clause, NoCommand, command
from core.commands.grammar.names import proper_name
from core.commands.grammar.phrasings.fragments import IT, ITS, OF_IT, ON_IT, REMOVE, SET, THE, TO
from core.domain.call import Call
from core.text.label_names import matching

MOVE = "(?:add|move|put|assign|attach|set|push|bump|punt|defer|schedule|slate|(?:re-?)?target|include|file|stick)"
INTO = "(?: (?:over |back )?(?:to|in|into|on|onto|for|under|at))?"
VERSION = r"(?P<name>v?\d+\.[\w.-]+|v\d+)"
USUAL_TYPE = "(?P<name>bug|feature|task|epic)"


# A title without quotation marks has been set aside as a quoted one is: see `quotes.py`.
@command(
    f"/?re-?title{IT}{TO} ?<quote>",
    f"(?:{SET}|fix|correct|reword|rename) {ITS}title{OF_IT}{TO} ?<quote>",
    f"(?:/|new |{ITS})title(?: should (?:be|read|say))?{TO} ?<quote>",
    "title <it>(?: as)? <quote>",
    "(?:use|set) <quote> as (?:the |its )?(?:new )?title",
)
def retitle(clause: Clause) -> list[Call]:
    title = " ".join(clause.spelt_out(clause.slots["quote"]).split())
    if not title:
        raise NoCommand
    return [clause.call("update_issue", title=title)]


@command(f"/?rename(?:{IT}| issue| pr){TO} ?<quote>")
def rename(clause: Clause) -> list[Call]:
    """On a pull request, "rename this to `parse_args`" is about the code."""
    is_one_word = " " not in clause.spelt_out(clause.slots["quote"])
    if clause.scene.is_pull and is_one_word and not clause.has(r"^/|\b(?:pr|pull request)\b|#"):
        raise NoCommand
    return retitle(clause)


@command(
    f"(?:/?|{SET} {ITS})milestone{TO} (?:clear|none|remove|unset|nothing)",
    f"(?:{REMOVE}|reset) {ITS}(?:current )?milestone{OF_IT}",
    f"(?:remove|drop|take|pull|move){IT} (?:from|out of|off(?: of)?) {ITS}(?:current )?milestone",
    f"/?(?:(?:un|de)-?milestone|(?:remove|clear)-milestone){IT}|no milestone",
)
def clear_milestone(clause: Clause) -> list[Call]:
    return [clause.call("set_milestone", title=None)]


@command(
    f"/?milestone{IT}(?: for|{TO}) <name>",
    f"(?:{SET}|move|bump) {ITS}milestone{OF_IT}{TO} <name>{ON_IT}",
    f"(?:{MOVE}|{SET}){IT}{INTO} {THE}milestone(?: for|:)? <name>{ON_IT}",
    f"(?:{MOVE}|{SET}|give){IT}{INTO} {THE}<name> milestone{ON_IT}",
    "(?:set|use) <name> as (?:the |its )?milestone",
    "(?:<it> )?(?:belongs|goes|should go) (?:in|into|to) (?:the <name> milestone|milestone <name>)",
    f"(?:schedule|slate|plan|punt|defer|postpone){IT} (?:for|to) {VERSION}",
)
def set_milestone(clause: Clause) -> list[Call]:
    return [clause.call("set_milestone", title=proper_name(clause))]


@command(f"(?:move|push|add|put|target){IT}{INTO} {VERSION}")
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
    f"{SET} {ITS}type{OF_IT}{TO} (?:an? )?<name>{ON_IT}",
    f"(?:/?issue[ -]type|/?set-type){TO} <name>",
    f"(?:mark|set|make|classify|give){IT}(?: as| to)? {THE}(?:issue )?type:? <name>",
    f"(?:set|change|convert){IT} (?:as|to) {THE}<name> (?:issue )?type",
    "(?:set|use) <name> as (?:the |its )?(?:issue )?type",
)
def set_type(clause: Clause) -> list[Call]:
    if clause.is_on_a_pull and not clause.has("issue"):
        raise NoCommand  # there, it is a type in the code
    return [clause.call("set_issue_type", name=proper_name(clause))]


@command("type: <name>", f"type{IT}(?: as)?(?: an?)? {USUAL_TYPE}")
def type_alone(clause: Clause) -> list[Call]:
    if matching(f"type: {proper_name(clause)}", clause.scene.labels()):
        raise NoCommand  # the label may be meant
    return set_type(clause)


@command(f"(?:make <it>|(?:convert|change|turn){IT} (?:to|into)) an? {USUAL_TYPE}")
def make_it_a_type(clause: Clause) -> list[Call]:
    if matching(clause.slots["name"], clause.scene.labels()):
        raise NoCommand
    return set_type(clause)
