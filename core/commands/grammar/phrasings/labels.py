"""Adding and removing labels, and holds, which are labels."""

import re

from core.commands.grammar.clause import AND, QUOTE, Clause, NoCommand, command
from core.commands.grammar.names import is_ordinary_word, label_names
from core.commands.grammar.phrasings.fragments import FROM_IT, IT, IT_IS, ITS, OF_IT, ON_IT, REMOVE, SET, SO, THE, TO
from core.domain.call import Call
from core.text.label_names import matching, unknown

ADD = "(?:add|apply|put|set|make(?= label)|attach|assign|stick|slap|throw|use)"
GROUP = "(?P<group>kind|type|area|priority|sig|wg|triage|status|lifecycle|component|severity)"
SIGN = rf"[+-](?=\w|{QUOTE})"
LABEL_IT = "(?:label|tag|mark)(?: <it>(?: as such| as one| accordingly| so)?| as such| accordingly)"
HOLDS = ("hold", "do not merge", "on hold")  # the first of these that the repository has
# Names that only a label would have. Without the word "label", "add tests" asks for code.
ONLY_A_LABEL = (
    r"\w+(?:[:/-] ?\w+)+|bug|enhancement|regression|question|stale|wontfix|duplicate|invalid|blocked|confirmed|p\d"
    r"|good first issue|help wanted|feature request|needs \w+(?: \w+)?"
)


@command(
    f"/?(?:(?:modify|adjust|{SET}) (?:the )?)?(?:re)?labels?{IT}{TO} (?P<names>(?:.+[ ,])?{SIGN}.+?){ON_IT}",
    f"(?P<names>{SIGN}.+)",
    f"modify labels?{TO} <names>",
)
def add_and_remove(clause: Clause) -> list[Call]:
    """`label +a -b`. A name with no sign is added. All must exist, or the thread would get half of the change."""
    typed = clause.slots["names"]
    if re.fullmatch("[+-]1", typed) or (" " in typed and typed in clause.scene.labels()):
        raise NoCommand
    added: list[str] = []
    removed: list[str] = []
    for signed in re.split(f"(?:{AND}|,? but | )(?={SIGN})", typed, flags=re.I):
        names = label_names(clause.with_slots(names=re.sub("^[+-]", "", signed)), known_only=True)
        (removed if signed.startswith("-") else added).extend(names)
    additions = [clause.call("add_labels", labels=added)] if added else []
    return additions + [clause.call("remove_label", label=name) for name in removed]


@command(f"/?(?:modify )?labels?{TO} (?P<names>{QUOTE}(?:(?:{AND}| ){QUOTE})*)")
def add_and_remove_in_backticks(clause: Clause) -> list[Call]:
    typed = clause.spelt_out(clause.slots["names"])
    if not re.match(SIGN, typed) or typed in clause.scene.labels():
        raise NoCommand
    return add_and_remove(clause.with_slots(names=typed))


@command(
    f"/?hold{IT}|/hold (?:for|until|pending|waiting|while) .+|on hold",
    f"(?:put|place|set|mark|keep){IT}(?: as)? on[ -]hold",
    f"(?:put|place|add|set) (?:a )?hold(?: on| to)?{IT}",
    f"block (?:<it>(?: from (?:merging|being merged))?|merging{IT}|(?:the )?merge)",
    f"hold (?:(?:the )?merge|(?:off (?:on )?)?merging){IT}|hold off on <it>",
    rf"hold{IT} for {THE}(?:[\w.-]+ )?(?:review|release|qa|testing|discussion|sign-?off)",
)
def hold(clause: Clause) -> list[Call]:
    return [clause.call("add_labels", labels=[_hold_label(clause)])]


@command(
    f"/?un-?hold{IT}|unblock(?:{IT}| merging| the merge)|/?hold (?:cancel|remove)|/remove-hold",
    f"(?:{REMOVE}|lift|release|cancel|undo|end) {ITS}hold{OF_IT}",
    f"take{IT} off(?: of)? hold|take the hold off{IT}",
)
def unhold(clause: Clause) -> list[Call]:
    """Lifts each hold that the thread has. Another thread's labels are not known here."""
    present = clause.scene.thread_labels if clause.number == clause.scene.number else ()
    holds = [label for label in present if _is_hold_label(label)]
    return [clause.call("remove_label", label=label) for label in holds or [_hold_label(clause)]]


def is_hold(call: Call) -> bool:
    """Whether all that the call does is to put a hold on."""
    return call.name == "add_labels" and all(map(_is_hold_label, call.args["labels"]))


def _is_hold_label(label: str) -> bool:
    return any(matching(name, [label]) for name in HOLDS)


def _hold_label(clause: Clause) -> str:
    labels = clause.scene.labels()
    for name in HOLDS:
        if found := matching(name, labels):
            return found[0] if len(found) == 1 else name
    raise NoCommand(unknown(HOLDS[0], labels))


@command(
    f"(?:replace|swap|switch)(?: out)? (?:the )?(?:<names> label|label <names>) (?:with|for|to) {THE}(?P<new>.+?)"
    f"(?: label)?{ON_IT}",
    f"(?:(?:change|switch) (?:the )?label{OF_IT}|re-?label{IT}) from <names> to (?P<new>.+?){ON_IT}",
    f"change (?:the )?(?:<names> label|label <names>) to (?P<new>.+?){ON_IT}",
    f"(?:(?:re-?)?label|tag|mark){IT}(?: as| with)? {THE}(?P<new>.+?),? (?:instead of|rather than) {THE}<names>",
)
def relabel(clause: Clause) -> list[Call]:
    """Both must exist, or the thread would lose one label and not gain the other."""
    label_names(clause, known_only=True)
    return unlabel(clause) + mark(clause.with_slots(names=clause.slots["new"]))


@command(f"(?:replace|swap|(?:change|switch|move)(?:{IT} from)?) <names> (?:with|for|to) (?P<new>.+?){ON_IT}")
def swap(clause: Clause) -> list[Call]:
    _check_that_only_labels_are_named(clause)
    return relabel(clause)


@command(f"(?:{ADD}|(?:label|tag|mark){IT}(?: as| with)?) {THE}<names>(?: label)? instead")
def label_instead(clause: Clause) -> list[Call]:
    if clause.is_first:
        raise NoCommand  # instead of what?
    if not clause.has("^(?:label|tag|mark)| label "):
        _check_that_only_labels_are_named(clause)
    return mark(clause)


@command(
    f"(?:/?un-?label|untag|unmark)(?: <it>)?(?: as|:)? <names>{FROM_IT}",
    f"(?:/?remove-labels?|/?labels? (?:remove|rm)|{REMOVE} (?:the )?labels?(?::| of)?) <names>{FROM_IT}",
    f"(?:remove|drop|take off) (?:the )?tags?:? <names>{FROM_IT}",
    f"(?:{REMOVE}|lose|(?:<it> )?no longer needs) (?:the |that |its )?<names> labels?{FROM_IT}",
    f"{REMOVE} <names> from {ITS}labels",
    f"{REMOVE} from <it> {THE}labels?:? <names>",
    "(?:the )?<names> labels? can (?:come off|go|be removed)",
    "(?:take|get|pull) (?:the )?<names> labels? off(?: of)?(?: <it>)?",
)
def unlabel(clause: Clause) -> list[Call]:
    return [clause.call("remove_label", label=name) for name in label_names(clause)]


@command(
    f"(?:(?:mark|label|tag|flag|set){IT}(?: as)?|make <it>|(?:bump|raise|lower){IT} to) (?:an? )?<word>[ -]"
    "(?P<group>priority)",
    f"(?:(?:{SET}|bump|raise|lower) {ITS})?(?P<group>prio(?:rity)?|severity){OF_IT}{TO} <word>",
    f"{IT_IS}(?:an? )?<word>[ -](?P<group>priority){SO}{LABEL_IT}",
    f"{SET} {ITS}(?P<group>area|kind|component){TO} <word>",
)
def set_group(clause: Clause) -> list[Call]:
    word = clause.slots["word"]
    name = _in_group(clause, word)
    if is_ordinary_word(word) or not name:
        raise NoCommand(unknown(f"{clause.slots['group'].lower()}/{clause.spelt_out(word)}", clause.scene.labels()))
    return [clause.call("add_labels", labels=[name])]


@command(
    f"(?:/?label{IT}(?: (?:as|with):?|{TO})|/?labels{TO}|tags:) <names>{ON_IT}",
    f"{ADD} (?:to|on) <it> {THE}labels?:? <names>",
    f"add <names> (?:to {ITS}labels|as (?:a )?labels?){OF_IT}",
    f"/?label{IT}(?: as| with)? (?:an?|the) <names>(?: labels?)?",
    f"(?:/?add-labels?|/?labels? add|{ADD} {THE}(?:following )?(?:label|tag)s?(?: for|{TO})) <names>{ON_IT}",
    f"(?:{ADD}|give <it>|(?:tag|mark){IT} with|(?:<it> )?(?:needs|deserves|should have|should get)) {THE}"
    f"<names> labels?(?:{ON_IT}| on)",
)
def label(clause: Clause) -> list[Call]:
    return [clause.call("add_labels", labels=label_names(clause))]


@command(
    f"(?:(?:mark|flag|classify|categori[sz]e|file|triage){IT} as|(?:mark|flag){IT}) (?:an? )?<names>",
    f"/?tag{IT}(?: as| with)?:? (?:an? )?<names>",
    f"(?:mark|tag|flag){IT} with (?:the |a )?(?:label|tag) <names>",
    f"file{IT} under <names>",
    f"(?:add|apply|put) {THE}<names> tags?{ON_IT}",
    r"(?P<names>\S+) label",
    f"{IT_IS}(?:an? )?<names>(?:(?<!first) issue| problem)?(?: to me)?{SO}{LABEL_IT}",
    "/(?P<names>good-first-issue|help-wanted)",
)
def mark(clause: Clause) -> list[Call]:
    return [clause.call("add_labels", labels=label_names(clause, known_only=True))]


@command(
    f"(?:remove|drop) (?:the )?<names> tags?{FROM_IT}",
    f"{IT_IS}not (?:an? )?<names>{SO}{REMOVE} (?:the|that) label",
    "/remove-(?P<names>good-first-issue|help-wanted)",
)
def unmark(clause: Clause) -> list[Call]:
    label_names(clause, known_only=True)
    return unlabel(clause)


@command(f"(?:add|apply|put) <names>{ON_IT}", "make <it> (?:an? )?<names>", f"bump{IT} to <names>")
def add(clause: Clause) -> list[Call]:
    _check_that_only_labels_are_named(clause)
    return mark(clause)


@command(
    f"(?:remove|drop|clear|strip|take off|get rid of) <names>{FROM_IT}",
    "<names> can come off",
    "take <names> off(?: of)?(?: <it>)?",
)
def remove(clause: Clause) -> list[Call]:
    _check_that_only_labels_are_named(clause)
    return unmark(clause)


def _check_that_only_labels_are_named(clause: Clause) -> None:
    names = re.split(AND, clause.slots["names"], flags=re.I)
    if not all(re.fullmatch(ONLY_A_LABEL, clause.spelt_out(name), re.I) for name in names):
        raise NoCommand


@command(f"/(?:remove-)?{GROUP} <names>")
def grouped_labels(clause: Clause) -> list[Call]:
    """Prow's `/area parser cli`."""
    typed = clause.slots["names"]
    values = [typed] if _in_group(clause, typed) else re.split(f"{AND}| ", typed, flags=re.I)
    names = []
    for value in values:
        name = _in_group(clause, value)
        missing = f"{clause.slots['group'].lower()}/{clause.spelt_out(value)}"
        if not name and len(values) > 1:
            raise NoCommand(None if any(map(is_ordinary_word, values)) else unknown(missing, clause.scene.labels()))
        names.append(name or missing)
    if clause.has("^/remove"):
        return [clause.call("remove_label", label=name) for name in names]
    return [clause.call("add_labels", labels=names)]


def _in_group(clause: Clause, typed: str) -> str | None:
    """The one label for this value of the clause's group."""
    value = clause.spelt_out(typed)
    group = re.sub("^prio$", "priority", clause.slots["group"].lower())
    labels = clause.scene.labels()
    found = matching(f"{group}/{value}", labels) or matching(f"{value} {group}", labels)
    # A label of another group is no answer: `/kind api` does not mean `area/api`.
    found = found or [other for other in matching(value, labels) if other == value or not re.search(r"\w[:/]", other)]
    return found[0] if len(found) == 1 else None
