"""Adding and removing labels."""

import re
from dataclasses import replace

from core.commands.grammar.clause import AND, Clause, NoCommand, command
from core.commands.grammar.names import label_names
from core.commands.grammar.phrasings.fragments import FROM_IT, IT, ON_IT, THE
from core.domain.call import Call
from core.text.label_names import matching

GROUP = "(?P<group>kind|type|area|priority|sig|triage|status|lifecycle)"


@command(
    f"(?:/?un-?label|untag|unmark)(?: <it>)?(?: as|:)? <names>{FROM_IT}",
    f"(?:/remove-labels?|labels? remove|(?:remove|drop|take off) (?:the )?(?:label|tag)s?:?) <names>{FROM_IT}",
    f"(?:remove|drop|clear|take off) (?:the )?<names> labels?{FROM_IT}",
    "take (?:the )?<names> labels? off(?: <it>)?",
)
def unlabel(clause: Clause) -> list[Call]:
    return [clause.call("remove_label", label=name) for name in label_names(clause)]


@command(
    f"(?:/?label{IT}(?: as| with)?:?|labels:) <names>{ON_IT}",
    f"/?label{IT}(?: as| with)? (?:an?|the) <names>(?: labels?)?",
    f"(?:/add-labels?|labels? add|(?:add|apply|set|put|attach) {THE}(?:label|tag)s?:?) <names>{ON_IT}",
    f"(?:add|apply|put|attach|give <it>) {THE}<names> labels?{ON_IT}",
)
def label(clause: Clause) -> list[Call]:
    return [clause.call("add_labels", labels=label_names(clause))]


@command(
    f"(?:(?:mark|flag){IT} as|(?:mark|flag) <it>|tag{IT}(?: as| with)?) (?:an? )?<names>",
    f"(?:add|apply|put) {THE}<names> tags?{ON_IT}",
)
def mark(clause: Clause) -> list[Call]:
    return [clause.call("add_labels", labels=label_names(clause, known_only=True))]


@command("/(?P<names>hold|good-first-issue)", "/un(?P<names>hold)", "/(?P<names>hold) cancel")
def prow_label(clause: Clause) -> list[Call]:
    label_names(clause, known_only=True)
    return unlabel(clause) if clause.has("^/un|cancel$") else label(clause)


@command(
    f"(?:replace|swap) (?:the )?<names> label (?:with|for) (?P<new>.+?){ON_IT}",
    f"change (?:the )?label from <names> to (?P<new>.+?){ON_IT}",
)
def relabel(clause: Clause) -> list[Call]:
    """Both must exist, or the thread would lose one label and not gain the other."""
    new = replace(clause, slots={"names": clause.slots["new"]})
    label_names(clause, known_only=True)
    return unlabel(clause) + mark(new)


@command(f"(?:add|apply|put) <names>{ON_IT}", f"(?:remove|drop) <names>{FROM_IT}")
def add_or_remove(clause: Clause) -> list[Call]:
    """Without the word "label", "add tests" asks for code. So each name must be one that only a label would have."""
    only_a_label = r"\w+(?:[:/-] ?\w+)+|bug|enhancement|stale|wontfix|duplicate|good first issue|help wanted|p\d"
    names = re.split(AND, clause.slots["names"], flags=re.I)
    if not all(re.fullmatch(only_a_label, clause.spelt_out(name), re.I) for name in names):
        raise NoCommand
    label_names(clause, known_only=True)
    return unlabel(clause) if clause.has("^(?:remove|drop)") else label(clause)


@command(f"/(?:remove-)?{GROUP} <word>", "set (?:the )?(?P<group>priority)(?: to|:)? <word>")
def grouped_label(clause: Clause) -> list[Call]:
    word = clause.spelt_out(clause.slots["word"])
    labels = clause.scene.labels()
    name = f"{clause.slots['group'].lower()}/{word}"
    # A label of another group is no answer: `/kind api` does not mean `area/api`.
    found = matching(name, labels) or [other for other in matching(word, labels) if not re.search(r"\w[:/]", other)]
    name = found[0] if len(found) == 1 else name
    return [
        clause.call("remove_label", label=name) if clause.has("^/remove") else clause.call("add_labels", labels=[name])
    ]
