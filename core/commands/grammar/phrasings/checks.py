"""Running checks again, and why they fail."""

from core.commands.grammar.clause import Clause, command
from core.commands.grammar.phrasings.fragments import IT, ON_IT
from core.domain.call import Call

CHECKS = "(?:ci(?: (?:checks?|jobs?|runs?))?|checks?|jobs?|tests?|builds?|workflows?|runs?)"


@command(
    f"/?(?:re[ -]?run|retry|restart|re-?trigger)[ -](?:the |all (?:the )?(?=fail))?"
    f"(?:(?:failed|failing) )?{CHECKS}{ON_IT}",
    f"run (?:the )?(?:(?:failed|failing) )?{CHECKS} again{ON_IT}",
    f"/?(?:retest|re-?run)(?:[ -](?:failed|required)| the failed ones|{IT})",
)
def rerun(clause: Clause) -> list[Call]:
    return [clause.call("rerun_failed_checks")]


@command(
    f"why(?: is| are|'s| did| does| do| has) (?:the )?{CHECKS} (?:fail(?:ing|ed)?|red|broken){ON_IT}",
    f"(?:explain|show) (?:the )?{CHECKS} failures?{ON_IT}",
    only_reads=True,
)
def why_ci_failing(clause: Clause) -> list[Call]:
    return [clause.call("why_ci_failing")]
