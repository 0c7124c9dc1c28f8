"""Every command: the ways to say it, and the calls that it becomes. The first phrasing that fits counts."""

import re
from dataclasses import replace

from core.commands.grammar.clause import AND, QUOTE, Clause, NoCommand, command
from core.commands.grammar.names import NOT_A_NAME, label_names
from core.domain.call import Call
from core.text.label_names import matching

IT = "(?: <it>)?"
ON_IT = "(?: (?:on|to|for|in) <it>| here)?"
FROM_IT = "(?: (?:from|on|off) <it>| here)?"
THE = "(?:(?:the|an?) )?"
GROUP = "(?P<group>kind|type|area|priority|sig|triage|status|lifecycle)"
CLOSE_AS = rf"/?close{IT}(?:,? as |[,:]? | [-–—] | \()"
NOT_PLANNED = "not[ _-]planned|unplanned|won['’]?t[ -]?(?:fix|do)"
DUPLICATE = "(?:a )?dup(?:e|licate)?"
CHECKS = "(?:ci(?: (?:checks?|jobs?|runs?))?|checks?|jobs?|tests?|builds?|workflows?|runs?)"
WANTED = (
    "(?:(?:an?|the|some|their) )?(?:(?:minimal|small|full|exact|debug) )?"
    "(?:repro(?:duction|ducer)?(?: steps| case)?|steps to reproduce|reproducible example|mre"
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
    f"/?assign{IT}(?: to|:)? <people>{ON_IT}",
    f"(?:/assign|self[ -]assign|claim){IT}",
    f"(?:add|set|make) <people> (?:as |to )?{THE}assignees?(?: (?:on|to|for|of) <it>)?",
    "(?:give|hand) <it> to <people>",
)
def assign(clause: Clause) -> list[Call]:
    return [clause.call("add_assignees", assignees=clause.people())]


@command(
    f"/?un-?assign(?: <it> from)? <people>{FROM_IT}",
    "/?unassign",
    f"(?:remove|drop) <people> (?:as|from) {THE}assignees?(?: (?:on|from|of) <it>)?",
)
def unassign(clause: Clause) -> list[Call]:
    return [clause.call("remove_assignees", assignees=clause.people())]


@command(
    f"(?:(?:re-?)?request|ask for|get) {THE}reviews?(?: (?:on|of|for) <it>)? (?:from|by) <people>{ON_IT}",
    f"ask <people> (?:to review{IT}|to take a look|for (?:a )?review(?: (?:on|of) <it>)?)",
    f"(?:add|request|assign|set) (?:<people> as {THE}reviewers?|reviewers?:? <people>){ON_IT}",
    f"request <people>'s review{ON_IT}",
    r"(?:/cc|/?request[ -]review|/reviewers?|r\?) <people>",
)
def request_review(clause: Clause) -> list[Call]:
    return [clause.call("request_reviewers", reviewers=clause.people(teams=True))]


@command(
    f"/?react(?: to <it>)?(?: with)? {REACTION}{ON_IT}",
    f"(?:add|leave|put|give(?: <it>)?) {REACTION} reaction{ON_IT}",
    f"(?:add|leave|put|give <it>) (?=an? |[^ -~]){REACTION}{ON_IT}",
)
def react(clause: Clause) -> list[Call]:
    content = next(name for name, words in REACTIONS.items() if re.fullmatch(words, clause.slots["emoji"], re.I))
    return [clause.call("add_issue_reaction", content=content)]


@command(
    f"(?:/?comment|reply|respond|say|post|(?:add|leave|post|write) a (?:comment|reply)){ON_IT}"
    f"(?: with| saying)?:? ?<quote>{ON_IT}"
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
    words = re.findall("repro|mre|log|version", clause.slots["what"].lower())
    what = dict.fromkeys({"mre": "repro", "log": "logs"}.get(word, word) for word in words)
    return [clause.call("ask_for", what=list(what))]


@command(
    rf"{CLOSE_AS}{DUPLICATE}(?:(?: of)? <number>)?\)?",
    f"(?:/|mark{IT} as ){DUPLICATE}(?: of)? <number>",
    f"(?P<bare>{DUPLICATE}) of <number>",
)
def close_as_duplicate(clause: Clause) -> list[Call]:
    if "bare" in clause.slots and not clause.is_first:
        raise NoCommand  # after another command, it is that command's reason
    if "number" not in clause.slots:
        return [clause.call("close_issue", reason="duplicate")]
    original = int(re.sub(r"\D", "", clause.slots["number"]))
    return [clause.call("close_issue", reason="duplicate", duplicate_of=original)]


@command(
    rf"{CLOSE_AS}(?:{NOT_PLANNED}|<quote>)\)?",
    f"close{IT} as (?:stale|invalid|spam|out of scope|(?:can'?t|cannot) repro(?:duce)?|not reproducible)",
)
def close_as_not_planned(clause: Clause) -> list[Call]:
    if "quote" in clause.slots and not re.fullmatch(NOT_PLANNED, clause.spelt_out(clause.slots["quote"]), re.I):
        raise NoCommand
    return [clause.call("close_issue", reason="not_planned")]


@command(rf"/?close{IT}(?: out| as (?:completed?|done|fixed|resolved)| completed| \(completed\))?")
def close(clause: Clause) -> list[Call]:
    return [clause.call("close_issue", reason="completed")]


@command(f"/?re-?open{IT}", "open <it> again")
def reopen(clause: Clause) -> list[Call]:
    return [clause.call("update_issue", state="open")]


@command(
    f"/?merge{IT}(?: in)?|land <it>",
    f"/?merge{IT} (?:(?:with|using|via|by|as) (?:a )?|--)?(?:squash(?:ing)?|rebas(?:e|ing)|merge)(?: commit| merge)?",
    rf"/?merge{IT} \((?:squash|rebase)\)",
    f"/?(?:squash|rebase)(?:(?: <it>)? (?:and|&) |[ +-])merge{IT}",
)
def merge(clause: Clause) -> list[Call]:
    methods = {"squash": "squash", "rebase": "rebas", "merge": "merge.*merge"}
    method = next((method for method, words in methods.items() if clause.has(words)), None)
    return [clause.call("merge_pull_request", method=method)]


@command("/?(?:delete|remove)[ -](?:(?:the|this|its) )?(?:(?:head|source|pr|pr's) )?branch(?: (?:of|for) <it>)?")
def delete_head_branch(clause: Clause) -> list[Call]:
    return [clause.call("delete_branch", branch=None)]


@command("/?(?:delete|remove)[ -](?:the )?branch <word>", "delete (?:the )?<word> branch")
def delete_branch(clause: Clause) -> list[Call]:
    word = clause.slots["word"]
    is_vague = NOT_A_NAME.fullmatch(word) or re.fullmatch("old|other|merged|stale|my|your|after(?:wards)?", word, re.I)
    if is_vague or not re.fullmatch(rf"{QUOTE}|\w[\w./+#@-]*", word):
        raise NoCommand
    return [Call("delete_branch", {"number": clause.number, "branch": clause.spelt_out(word)})]


@command(
    f"/?(?:re[ -]?run|retry|restart|re-?trigger)[ -](?:the |all (?:the )?(?=fail))?"
    f"(?:(?:failed|failing) )?{CHECKS}{ON_IT}",
    f"run (?:the )?(?:(?:failed|failing) )?{CHECKS} again{ON_IT}",
    f"/?(?:retest|re-?run)(?:[ -](?:failed|required)| the failed ones|{IT})",
)
def rerun(clause: Clause) -> list[Call]:
    return [clause.call("rerun_failed_checks")]


@command("/?(?P<verb>approve|reject)(?: <word>)?")
def decide(clause: Clause) -> list[Call]:
    word = clause.slots.get("word", "")
    token = clause.spelt_out(word).strip().lower()
    if word and (NOT_A_NAME.fullmatch(word) or token == "cancel" or not re.fullmatch(r"\w[\w-]{0,39}", token)):
        raise NoCommand
    return [Call(clause.slots["verb"].lower(), {"id": token or None})]


@command(
    "(?:/|--)?(?:help(?: me)?|commands|usage)|what can you do|(?:show|list) (?:me )?(?:the |your )?commands",
    only_reads=True,
)
def show_help(clause: Clause) -> list[Call]:
    return [Call("help", {})]


@command("(?:/|show (?:me )?(?:the |your )?)?status|what(?:'s| is) (?:pending|waiting)", only_reads=True)
def status(clause: Clause) -> list[Call]:
    return [Call("status", {})]


@command("(?:/|show (?:me )?(?:the |your )?)?(?:config(?:uration)?|settings)", only_reads=True)
def config(clause: Clause) -> list[Call]:
    return [Call("config", {})]


@command("/?(?:cancel|stop|abort)(?: (?:it|that|this|everything))?")
def cancel(clause: Clause) -> list[Call]:
    return [Call("cancel", {})]


@command("/?undo(?: (?:it|that|this|(?:the|your) last (?:action|change|request)))?")
def undo(clause: Clause) -> list[Call]:
    return [Call("undo", {})]


@command(f"/?triage{IT}")
def triage(clause: Clause) -> list[Call]:
    return [clause.call("triage")]


@command(
    "(?:/|(?:find|show|list|(?:search|look|check) for|are there) (?:any )?|any )?"
    "(?:similar(?: issues)?|related issues|duplicates|dupes)(?: (?:to |of |for )?<it>)?",
    "is <it> a duplicate",
    only_reads=True,
)
def similar(clause: Clause) -> list[Call]:
    return [clause.call("similar")]


@command(
    f"why(?: is| are|'s| did| does| do| has) (?:the )?{CHECKS} (?:fail(?:ing|ed)?|red|broken){ON_IT}",
    f"(?:explain|show) (?:the )?{CHECKS} failures?{ON_IT}",
    only_reads=True,
)
def why_ci_failing(clause: Clause) -> list[Call]:
    return [clause.call("why_ci_failing")]


_RELEASE_NOTES = "(?:/|(?:draft|write|generate|show|prepare) (?:the )?)?release[ -]notes"


@command(_RELEASE_NOTES, only_reads=True)
def release_notes(clause: Clause) -> list[Call]:
    return [Call("release_notes", {})]


# After "on", only what looks like a branch counts, since "on Friday" is a time.
_FROM_BRANCH = (
    r"(?: (?:from|on(?= the \S+ (?:branch|line)| branch | \S*\w[./]\w| main$| master$))"
    r" (?:the )?(?:branch )?(?P<target>[^\s,]+)(?: branch| line)?)?"
)


@command(f"{_RELEASE_NOTES} for <word>{_FROM_BRANCH}", only_reads=True)
def release_notes_for(clause: Clause) -> list[Call]:
    return [Call("release_notes", _tag_and_target(clause))]


_KIND = "(?:draft )?(?:pre[ -]?release|(?:full|final|stable) release)|draft(?: release)?"


@command(
    f"(?:/|(?:cut|create|publish|make) (?:a |the )?)?release <word>"
    f"(?: as (?:a )?(?P<kind>{_KIND}))?{_FROM_BRANCH}(?(kind)|(?: as (?:a )?(?P<kind_last>{_KIND}))?)"
)
def release(clause: Clause) -> list[Call]:
    arguments: dict[str, str | bool] = {**_tag_and_target(clause)}
    kind = (clause.slots.get("kind") or clause.slots.get("kind_last") or "").lower()
    if "draft" in kind:
        arguments["draft"] = True
    if "pre" in kind:
        arguments["prerelease"] = True
    elif kind not in ("", "draft", "draft release"):
        arguments["prerelease"] = False
    return [Call("release", arguments)]


def _tag_and_target(clause: Clause) -> dict[str, str]:
    tag = clause.spelt_out(clause.slots["word"])
    if not re.fullmatch(r"(?=.*\d)[\w@][\w.+/@-]{0,99}", tag):
        raise NoCommand
    if not clause.slots.get("target"):
        return {"tag": tag}
    target = clause.spelt_out(clause.slots["target"])
    if not re.fullmatch(r"[\w@][\w.+/@-]{0,254}", target) or target.lower() in ("here", "this", "it"):
        raise NoCommand
    return {"tag": tag, "target": target}


@command(r"/?stale(?: issues)?(?: (?:after |older than )?(?P<days>[1-9]\d{0,3})(?: ?d| days?)?)?")
def stale(clause: Clause) -> list[Call]:
    return [Call("stale", {"days": int(days) if (days := clause.slots.get("days")) else None})]


# Labels come last: their names can be any words, and telling them apart costs a call to GitHub.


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
