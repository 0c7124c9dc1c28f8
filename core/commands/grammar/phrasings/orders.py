"""Standing orders. A condition that is not spelt out here makes its command unsure, as any other words would."""

import re

from core.commands.grammar.clause import AND, QUOTE, Clause, NoCommand, cannot_apply, command
from core.commands.grammar.phrasings.backports import BRANCHES, branches_in
from core.commands.grammar.phrasings.fragments import IT
from core.domain.call import Call
from core.domain.orders import BACKPORT, CLOSING, MERGE, REMINDER
from core.text.times import DURATION, TIME

_ONCE = "(?:when|once|after|if|as soon as|provided|assuming)"
# The order waits for every check, and so for those that these words name.
_WHICH = "(?:required|status|remaining|pending|running|other|last|full|whole|github|ci)"
_KIND = "(?:unit|integration|e2e|lint(?:er|ing)?)"
_SOME_CHECKS = (
    f"(?:all |all of |the rest of )?(?:the |its |these |those )?(?:(?:{_WHICH}|{_KIND}) ){{0,2}}"
    f"(?:ci(?: runs?)?|checks?|tests?(?: suite)?|builds?|pipelines?|jobs?|workflows?|actions|re-?run|{_KIND})"
)
_CHECKS = f"(?:{_SOME_CHECKS}(?:{AND}{_SOME_CHECKS}){{0,3}}|th(?:e|is) (?:pr|pull request)|it|this|everything|all|they)"
_BECOMES = (
    "(?:'s|'re| is| are| will(?: be)?| ha(?:s|ve)(?: gone| turned| come back)?| go(?:es)?| turns?| gets?| comes? back)"
)
_PASSED = (
    f"{_BECOMES}?(?: all| both| fully| finally)? "
    "(?:green|happy|through|ok|🟢|✅|pass(?:es|ed|ing)?|succeeds?|succeeded|success(?:ful)?"
    "|done(?: running)?|complete[sd]?|finish(?:es|ed)?(?: running)?)(?: successfully| green)?"
)
_AND_PASSED = f"(?: and(?: {_SOME_CHECKS}| everything)?{_PASSED})?"
_GREEN = (
    f"(?:{_ONCE} (?:{_CHECKS}{_PASSED}|(?:all )?green|passing|🟢|✅){_AND_PASSED}(?: again)?"
    "|(?:up)?on (?:green(?: ci)?|(?:ci )?(?:green|success|pass))"
    "|after (?:the |green |successful )?ci|pending (?:green )?ci|when (?:ready|possible))"
)
_METHOD = "(?:squash(?:ing)?|rebas(?:e|ing)|merge)(?: commit| merge| and merge)?"
_BY_METHOD = rf"(?:,? (?:(?:with|using|via|by|as) (?:a )?|--)?{_METHOD}| \({_METHOD}\))?"
_MESSAGE = "(?: (?:as|with (?:the )?(?:commit )?(?:message|title)):? <quote>)?"
_VERB = f"(?:(?:(?:squash|rebase)(?:{IT} (?:and|&) |[ +-]))?merge|squash|land|ship)"
_MERGE = f"{_VERB}{IT}(?: in)?{_BY_METHOD}{_MESSAGE}"
_AUTO_MERGE = "auto[ -]?merge"
_QUEUE = "(?:the )?(?:merge )?queue"
_OF_IT = "(?: (?:on|for|of) <it>)?"


@command(
    f"/?{_MERGE}(?: automatically)?,? {_GREEN}{_BY_METHOD}{_MESSAGE}",
    f"wait (?:for|until) (?:green|{_CHECKS}(?: to (?:pass|be green|go green)|{_PASSED})?),? (?:and |then )+{_MERGE}",
    f"{_GREEN},? (?:please |then )?{_MERGE}",
    f"/?merge-(?:when|on|if)-(?:green|ready){_BY_METHOD}",
    f"/?(?:{_AUTO_MERGE}|auto[ -]?squash(?:[ -]merge)?){IT}{_BY_METHOD}(?: {_GREEN})?",
    f"/?(?:enable|turn on|set|activate|arm)[ -](?:(?:squash|rebase) )?{_AUTO_MERGE}{_BY_METHOD}{_OF_IT}{_BY_METHOD}",
    f"(?:(?:set <it> to|mark{IT} for) {_AUTO_MERGE}|turn {_AUTO_MERGE} on){_BY_METHOD}",
    f"(?:squash|rebase) (?:and )?{_AUTO_MERGE}{_BY_METHOD}",
    f"{_MERGE} (?:automatically|--auto){_BY_METHOD}",
    rf"r(?:\+|=me)(?: rollup)?{_BY_METHOD}",
    f"/?(?:en|re)?queue{IT}(?: up)?(?: for merg(?:e|ing))?{_BY_METHOD}",
    f"(?:add|put|send){IT} (?:to|in|into|on) {_QUEUE}",
    spans_joints=True,
)
def merge_when_green(clause: Clause) -> list[Call]:
    methods = {
        "squash": "squash",
        "rebase": "rebas",
        "merge": r"merge commit|(?:with|using|via|as) (?:a )?merge|--merge",
    }
    method = next((method for method, words in methods.items() if clause.has(words)), None)
    if "quote" not in clause.slots:
        return [clause.call("merge_when_green", method=method)]
    message = clause.spelt_out(clause.slots["quote"]).strip()
    if " " not in message and not clause.has("message|title"):  # one word may be a method or a person
        raise NoCommand
    return [clause.call("merge_when_green", method=method, message=message)]


_AUTHOR = (
    "(?:(?:the )?(?:issue |pr |original )?(?:author|reporter|op|submitter|poster|user|contributor)|they|them|@[\\w-]+)"
)
_ANSWERS = (
    "(?:repl(?:y|ies|ied)|respond(?:s|ed)?|answer(?:s|ed)?|comment(?:s|ed)?|(?:gets?|got|comes?) back(?: to us)?)"
)
_AN_ANSWER = (
    "(?:a |an |any |the )?(?:further |more |new )?"
    "(?:response|reply|answer|feedback|updates?|news|info(?:rmation)?|details|logs|repro(?:duction|ducer)?)"
)
_ANY_ACTIVITY = "(?:any )?(?:further |more |new )?(?:activity|comments?|objections?)"
_IF_NO = (
    "(?:if (?:there(?:'s| is| are| has been) |we (?:get|have|receive) )?(?:still )?no"
    "|if we (?:do not|don'?t) (?:get|receive)|with no|without|(?:in case )?of no)"
)
_FROM_AUTHOR = f"(?: (?:from|by) {_AUTHOR})?"
_SILENCE = (
    f"(?P<silence>unless {_AUTHOR} (?:has |have )?{_ANSWERS}"
    f"|if {_AUTHOR} (?:still )?(?:(?:does|do|did|has|have)(?: not|n'?t)|not|never) {_ANSWERS}"
    f"|if {_AUTHOR} (?:stays?|remains?|is still) (?:silent|quiet)"
    f"|(?:{_IF_NO}|unless (?:there(?:'s| is)|we (?:get|receive))) "
    f"(?:author )?(?:{_AN_ANSWER}|{_ANY_ACTIVITY}){_FROM_AUTHOR}"
    f"|(?:unless we hear|if we (?:do not|don'?t) hear)(?: back| anything)?{_FROM_AUTHOR}"
    f"|if we hear nothing{_FROM_AUTHOR}"
    f"|(?:unless (?:some|any)(?:one|body)|if (?:nobody|no[ -]one)) (?:has )?(?:{_ANSWERS}|objects)"
    "|if (?:still )?(?:inactive|unanswered)|of (?:inactivity|silence))"
)
_FROM_ANYONE = re.compile(r"(?:some|any|no[ -]?)(?:one|body)|activ|\bno .*comment|objection|silence|repro")
_AS = "(?: as (?:not[ _-]planned|stale|completed?|won'?t ?fix))?"
_CLOSE = f"/?(?:auto-?)?close{IT}{_AS}"
_WITHIN = f"(?P<time>(?:with)?in (?:the next )?{DURATION}|(?:after|for) {DURATION}|by {TIME})"


@command(
    f"{_CLOSE} (?P<time>{TIME}){_AS},? {_SILENCE}(?: by then| before then| in the meantime)?",
    rf"{_CLOSE} (?P<time>{TIME}){_AS} \({_SILENCE}\)",
    f"{_CLOSE},? {_SILENCE} {_WITHIN}",
    f"{_SILENCE} {_WITHIN},? (?:please |then )?{_CLOSE}",
    f"{_CLOSE} (?P<time>{TIME}){_AS}",
    spans_joints=True,
)
def close_later(clause: Clause) -> list[Call]:
    silence = clause.slots.get("silence", "").lower()
    named = re.search(r"@([\w-]+)", silence)
    is_here = clause.number == clause.scene.number
    if named and not (is_here and named[1] == (clause.scene.author or "").lower()):
        raise NoCommand  # only the author's reply can be awaited
    unless = None
    if silence:
        is_anyones = _FROM_ANYONE.search(silence)
        unless = "anyone" if is_anyones and not re.search(r"\b(?:from|by|author) ", silence) else "author"
    is_done = clause.has(" as complete") or not (unless or clause.has(" as "))
    reason = "completed" if is_done else "not_planned"
    return [clause.call("close_later", time=clause.slots["time"], reason=reason, unless=unless)]


_REMIND = (
    "/?(?:(?:remind|ping|poke|nudge|notify)[ -]?(?:@?me|us)|remind"
    "|(?:set|add|create|schedule|send|give) (?:me )?(?:a )?reminder(?: for me)?|reminder(?= in | on ))"
)
_ABOUT_IT = "(?: (?:about|of|on) (?:this(?: one| issue| pr| pull request)?|it)| here)?"
_WHEN = f"(?:again |for )?(?P<time>{TIME}|{DURATION})"
_ABOUT = f"(?P<about>(?:to|about|that|of|re:?) .+|{QUOTE})"


@command(
    f"{_REMIND}{_ABOUT_IT} {_WHEN}{_ABOUT_IT}",
    f"{_REMIND}{_ABOUT_IT} {_WHEN},? {_ABOUT}",
    f"{_REMIND}{_ABOUT_IT} {_WHEN}(?::| [-–—]) (?P<note>.+)",
    f"{_REMIND} {_ABOUT.replace('.+', '.+?')},? {_WHEN}",
    f"(?P<time>{TIME}),? {_REMIND}(?:{_ABOUT_IT}| {_ABOUT})",
    spans_joints=True,
)
def remind(clause: Clause) -> list[Call]:
    """In "remind me tomorrow to test and merge this", the merge is part of the reminder."""
    words = clause.slots.get("about") or clause.slots.get("note") or ""
    if clause.number != clause.scene.number:
        raise cannot_apply("A reminder is for the thread that it is asked for in.", "Ask for it there.")
    about = clause.spelt_out(words)
    if "note" in clause.slots or re.fullmatch(QUOTE, words):
        about = f"of this: {about}"
    return [Call("remind", {"number": clause.number, "time": clause.slots["time"], "about": about})]


_CANCEL = "/?(?:cancel|stop|abort|withdraw|disarm|unschedule)[ -](?:the |my |this |that |all )?(?:pending |scheduled )?"
_HERE = "(?: (?:on|for|of) (?:this(?: pr| pull request)?|it)| here)?"


@command(
    f"{_CANCEL}(?:merge(?: when green)?|merging|{_AUTO_MERGE}|queue){_HERE}",
    f"/?(?:disable|turn off)[ -](?:the )?{_AUTO_MERGE}{_HERE}",
    f"turn {_AUTO_MERGE} off|/?(?:merge|{_AUTO_MERGE}) (?:cancel|off)",
    "/?(?:de|un)queue(?: this| it)?|r-",
    f"(?:remove|take|drop)(?: this| it)? (?:from|out of) {_QUEUE}",
)
def cancel_merge(clause: Clause) -> list[Call]:
    return [Call("cancel", {"subject": MERGE})]


@command(f"{_CANCEL}(?:auto-?)?clos(?:e|ing|ure)")
def cancel_closing(clause: Clause) -> list[Call]:
    return [Call("cancel", {"subject": CLOSING})]


@command(f"(?:{_CANCEL}|(?:delete|clear) (?:the |my )?)reminders?")
def cancel_reminder(clause: Clause) -> list[Call]:
    return [Call("cancel", {"subject": REMINDER})]


_BACKPORTS = "(?:back-?ports?|cherry[ -]picks?)"


@command(f"{_CANCEL}{_BACKPORTS}(?:(?: to| for| on)? {BRANCHES})?", f"{_CANCEL}{BRANCHES} {_BACKPORTS}")
def cancel_backport(clause: Clause) -> list[Call]:
    return [Call("cancel", {"subject": BACKPORT, "branches": branches_in(clause)})]


@command(f"{_CANCEL}(?:standing )?orders?")
def cancel_orders(clause: Clause) -> list[Call]:
    return [Call("cancel", {})]


@command("(?:(?:list|show) (?:me )?(?:the |my |all )?)?(?:(?:standing )?orders|reminders)", only_reads=True)
def list_orders(clause: Clause) -> list[Call]:
    return [Call("status", {})]
