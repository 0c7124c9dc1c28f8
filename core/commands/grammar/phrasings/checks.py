"""Running checks again, letting a fork's run, and why they fail."""

import re

from core.commands.grammar.clause import AND, QUOTE, Clause, NoCommand, command
from core.commands.grammar.names import proper_name
from core.commands.grammar.phrasings.fragments import IT, IT_IS, ON_IT, SO
from core.domain.call import Call
from core.text.remarks.english import is_order

CHECKS = (
    "(?:(?:ci|gha|(?:github |gh )?(?:workflows?|actions?))"
    "(?: (?:checks?|jobs?|runs?|workflows?|builds?|pipeline|tests?))?"
    "|checks?|jobs?|tests?|builds?|workflows|runs?|pipelines?)"
)
RERUN = "(?:re[ -]?run|retry|restart|re-?trigger|re-?test|kick(?: off)?|re-?kick|poke|relaunch|re-?execute)"
FAILED = "(?:(?:just |only )?(?:all (?:of )?)?(?:the |those |any )?(?:failed|failing|red|broken|flaky|required) |the )?"
AGAIN = "(?:again|once more|one more time)"
RERUN_FAILED = (
    f"/?{RERUN}[ -]{FAILED}{CHECKS}(?: that failed)?{ON_IT}(?: {AGAIN})?"
    f"|/?(?:retest|re[ -]?run|retry)(?:[ -](?:failed(?: only)?|failing|required|(?:the )?failures|what(?:ever)? failed)"
    f"| the (?:failed|failing|red) ones?|{IT})"
)
FLAKY = f"(?:{IT_IS}|(?:the )?{CHECKS} (?:is|are|was|were|looks?) )(?:an? )?(?:flaky(?: {CHECKS})?|flake|flaked)"
JOB = "(?:ci )?(?:job|check|workflow|build|run|step|tests?|one)"
ONE_WORD = rf"(?:{QUOTE}|\w[\w./-]*)"
FORK = "(?:fork(?: pr)?|contributor)"
WAITING = "(?:(?:the|all|all the|its|their|these|this) )?(?:(?:pending|waiting|fork's|fork|pr's|blocked|held) )*"


@command(
    RERUN_FAILED,
    f"{FLAKY}{SO}(?:{RERUN_FAILED})",
    f"(?:run|try|trigger|start) {FAILED}{CHECKS} {AGAIN}{ON_IT}",
    f"(?:run|trigger) (?:the )?(?:ci|tests|checks|(?:failed|failing) {CHECKS}){ON_IT}",
    "ci (?:retry|re-?run)|re-?check|re-?trigger|rebuild|test <it> again|test this please|(?:bump|nudge) (?:the )?ci",
    f"give (?:the )?{CHECKS} (?:another (?:go|try|run|shot)|a (?:kick|re-?run))",
    f"/(?:re)?test all|{RERUN} (?:all(?: (?:of )?(?:the )?{CHECKS})?|everything)",
)
def rerun(clause: Clause) -> list[Call]:
    return [clause.call("rerun_failed_checks")]


@command(
    f"{RERUN} (?:just |only )?(?:the )?(?P<names>{ONE_WORD}(?:{AND}{ONE_WORD})+) (?:jobs|checks|workflows)",
    f"/test (?!.* {JOB}$)(?P<names>{ONE_WORD}(?:(?:{AND}| ){ONE_WORD})+)",
)
def rerun_jobs(clause: Clause) -> list[Call]:
    names = re.split(f"{AND}| ", clause.slots["names"], flags=re.I)
    return [call for name in names for call in rerun_job(clause.with_slots(name=name))]


@command(f"{RERUN} (?:just |only )?(?P<names>{ONE_WORD} (?:and|&) {ONE_WORD})")
@command(f"{RERUN} (?:just |only )?(?P<names>{ONE_WORD}(?:, {ONE_WORD})+,? (?:and|&) {ONE_WORD})", spans_joints=True)
def rerun_listed_jobs(clause: Clause) -> list[Call]:
    """In "rerun e2e and explain", the last word is a further wish."""
    if is_order(clause.slots["names"].split()[-1].lower()):
        raise NoCommand
    return rerun_jobs(clause)


@command(
    f"{RERUN} (?:just |only )?(?:the )?(?:ci )?(?:job|check|workflow)(?::| named| called)? <name>{ON_IT}",
    f"{RERUN} (?:just |only )?{FAILED}<name> {JOB}{ON_IT}(?: again| only)?",
    f"(?:run|trigger|try) (?:the )?<name>(?: {JOB})? again",
    f"(?:run|trigger) the <name> (?:job|check){ON_IT}",
    f"(?:the )?<name>(?: {JOB})? (?:is flaky|was flaky|flaked|timed out){SO}{RERUN} it",
    "/(?:test|retest|re-?run|retry) <name>",
    f"{RERUN} (?:the )?{CHECKS} for (?:the )?<name>(?: {JOB})?",
    f"(?:re[ -]?run|retry|restart(?! the )|re-?trigger|retest) (?:just |only )?(?:the )?<name>{ON_IT}(?: again| only)?",
)
def rerun_job(clause: Clause) -> list[Call]:
    name = proper_name(clause)
    is_the_apps_own = re.fullmatch("merge|backport|revert|triage|review|release|command|request", name, re.I)
    may_be_no_job = is_the_apps_own or (clause.scene.has_model and clause.has(" the "))
    if may_be_no_job and not clause.has(f" {JOB}|^/"):
        raise NoCommand
    return [clause.call("rerun_job", name=name)]


@command(
    f"/?ok(?:ay)?[ -](?:to|for)[ -]test|{IT_IS}(?:ok|safe) to (?:test|run (?:the )?{CHECKS})|"
    "/?(?:workflows?-approve|approve-(?:workflows?|ci|runs?))",
    f"(?:approve(?: (?:and|&) run)?|allow|authori[sz]e|unblock) {WAITING}{CHECKS}"
    "(?: to run| runs?| so (?:ci|they) can run)?"
    f"(?: (?:that (?:is|are) )?(?:waiting|awaiting approval))?(?:{ON_IT}| (?:for|from|on) (?:the|this) {FORK})",
    f"approve (?:and|&) run{IT}",
    f"let {WAITING}{CHECKS} run{ON_IT}",
    f"(?:run|start) (?:the )?(?:(?:pending|waiting) {CHECKS}|workflows){ON_IT}",
    f"(?:approve|allow) running {WAITING}{CHECKS}{ON_IT}|enable (?:ci|(?:the )?workflows) (?:for|on) <it>",
    spans_joints=True,  # or GitHub's own "Approve and run workflows" would begin with `approve`
)
def approve_workflow_runs(clause: Clause) -> list[Call]:
    return [clause.call("approve_workflow_runs")]


@command(
    f"why(?: is| are|'s| did| does| do| has) (?:the )?{CHECKS} (?:fail(?:ing|ed)?|red|broken){ON_IT}",
    f"(?:explain|show) (?:the )?{CHECKS} failures?{ON_IT}",
    f"what(?:'s| is) (?:wrong with|failing in) (?:the )?{CHECKS}{ON_IT}|what(?:'s failing| is failing| failed)",
    only_reads=True,
)
def why_ci_failing(clause: Clause) -> list[Call]:
    return [clause.call("why_ci_failing")]
