"""Every command that is not simply the tool of the same name."""

from collections.abc import Callable, Iterable, Sequence

from core.commands import ci, control, expansions, releases, stale, triage, unattended, undo
from core.domain.call import Call
from core.errors import Problem
from core.run import Run
from core.store import runs

# A command reads what it needs, and yields tool calls to propose and entries for the reply.
Command = Callable[..., Iterable[Call | runs.Entry]]

COMMANDS: dict[str, Command] = {
    "add_issue_comment": expansions.dictated_comment,
    "ask_for": expansions.ask_for,
    "delete_branch": expansions.delete_branch,
    "rerun_failed_checks": expansions.rerun_failed_checks,
    "help": control.show_help,
    "not_understood": control.not_understood,
    "config": control.show_config,
    "status": control.status,
    "approve": control.approve,
    "reject": control.reject,
    "cancel": control.cancel,
    "undo": undo.undo,
    "triage": triage.triage,
    "similar": triage.similar,
    "why_ci_failing": ci.why_ci_failing,
    "release_notes": releases.release_notes,
    "release": releases.release,
    "stale": stale.stale,
}
_IN_AUTOMATIONS: dict[str, Command] = {
    "add_labels": unattended.add_labels,
    "not_understood": unattended.not_understood,
    **dict.fromkeys(("approve", "reject", "cancel", "undo"), unattended.for_people),
}
DECISIONS = {"approve", "reject", "cancel"}  # they take effect at once, and cannot wait for an approval themselves
SKIP_THE_QUEUE = {*DECISIONS, "status"}
WITHOUT_CONFIG = {"reject", "cancel", "status", "help", "config"}  # these still work while the config file is invalid
# These run beside the model runs, so that they hold up no other command.
SLOW = {"triage", "similar", "why_ci_failing", "release_notes", "release", "stale"}


def expand(run: Run, calls: Sequence[Call]) -> tuple[list[Call], list[runs.Entry]]:
    found: list[Call | runs.Entry] = []
    commands = COMMANDS | _IN_AUTOMATIONS if run.request.grant else COMMANDS
    for call in calls:
        if run.request.doubt and call.name in DECISIONS:
            found.append(control.not_decided(run, call, run.request.doubt))
            continue
        try:
            found += commands[call.name](run, **call.args) if call.name in commands else [call]
        except Problem as problem:
            found.append(runs.problem(problem))
    return [item for item in found if isinstance(item, Call)], [item for item in found if isinstance(item, runs.Entry)]
