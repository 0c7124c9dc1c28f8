"""Every command that is not simply the tool of the same name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from core.actions.orders import check_after_merge
from core.commands import (
    backport,
    ci,
    control,
    expansions,
    holds,
    housekeeping,
    labelers,
    locks,
    orders,
    refusal,
    releases,
    reruns,
    reviewers,
    stale,
    triage,
    unattended,
    undo,
)
from core.commands.decisions import DECISIONS
from core.commands.undo import Undoes
from core.domain.call import Call
from core.domain.orders import AfterMerge
from core.errors import Problem
from core.run import Run
from core.store import messages
from core.store.messages import Message
from core.store.trace import Entry

# A command only reads. It yields tool calls to propose, messages for the reply, and entries for the audit log.
Yielded = Call | Message | Entry | Undoes | AfterMerge
Command = Callable[..., Iterable[Yielded]]

COMMANDS: dict[str, Command] = {
    "add_issue_comment": expansions.dictated_comment,
    "ask_for": expansions.ask_for,
    "delete_branch": expansions.delete_branch,
    "rerun_failed_checks": reruns.rerun_failed_checks,
    "rerun_job": reruns.rerun_job,
    "set_milestone": housekeeping.set_milestone,
    "unassign_all": housekeeping.unassign_all,
    "update_branch": housekeeping.update_branch,
    "request_code_owners": reviewers.request_code_owners,
    "request_review_by_name": reviewers.request_review_by_name,
    "assign_by_name": reviewers.assign_by_name,
    "reassign_by_name": reviewers.reassign_by_name,
    "merge_when_green": orders.merge_when_green,
    "close_later": orders.close_later,
    "remind": orders.remind,
    "help": control.show_help,
    "not_understood": refusal.not_understood,
    "thanks": refusal.thanks,
    "config": control.show_config,
    "status": control.status,
    "undo": undo.undo,
    "triage": triage.triage,
    "similar": triage.similar,
    "why_ci_failing": ci.why_ci_failing,
    "release_notes": releases.release_notes,
    "release": releases.release,
    "stale": stale.stale,
    "backport": backport.backport,
    "label_by_paths": labelers.label_by_paths,
    "label_by_size": labelers.label_by_size,
}
_IN_AUTOMATIONS: dict[str, Command] = {
    "add_labels": unattended.add_labels,
    "not_understood": unattended.not_understood,
    **dict.fromkeys(("approve", "reject", "cancel", "undo"), unattended.for_people),
}
# When one of these is refused, the commands that follow and may depend on it are not carried out either.
_REFUSED_AS_A_WRITE = {
    "set_milestone",
    "update_branch",
    "rerun_job",
    "request_code_owners",
    "request_review_by_name",
    "assign_by_name",
    "reassign_by_name",
}
SKIP_THE_QUEUE = {*DECISIONS, "status"}
WITHOUT_CONFIG = {"reject", "cancel", "status", "help", "config"}  # these still work while the config file is invalid
ONLY_READ = {"help", "thanks", "status", "config", "similar", "why_ci_failing", "release_notes"}
# These run beside the model runs, so that they hold up no other command.
SLOW = {
    "label_by_paths",
    "triage",
    "similar",
    "why_ci_failing",
    "release_notes",
    "release",
    "stale",
    "backport",
    "revert_pull_request",
}


@dataclass
class Expansion:
    writes: list[Call] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    log: list[Entry] = field(default_factory=list)
    undoes: int | None = None
    after_merge: list[AfterMerge] = field(default_factory=list)


def expand(run: Run, calls: Sequence[Call]) -> Expansion:
    expansion = Expansion()
    for call in calls:
        for item in _yielded_by(run, call):
            match item:
                case Call():
                    expansion.writes.append(item)
                case Message():
                    expansion.messages.append(item)
                case Entry():
                    expansion.log.append(item)
                case AfterMerge():
                    _keep_for_later(run, item, expansion)
                case Undoes():
                    expansion.undoes = item.run_id
                    expansion.log.append(Entry("undo", f"of run {item.run_id}"))
    expansion.writes = list(holds.with_merges_stopped(run, expansion.writes))
    expansion.messages += holds.blocks_left(run, expansion.writes)
    expansion.writes = locks.refusing_unheard_reminders(run, expansion.writes)
    _put_locks_last(run, expansion)
    return expansion


def _put_locks_last(run: Run, expansion: Expansion) -> None:
    held = [] if run.in_terminal else locks.silencing(expansion.writes, expansion.messages, run.request.number)
    if held:
        note = "The thread was not locked, since this reply could not have been posted then. Ask for `lock` again."
        expansion.messages.append(Message("note", note))
    expansion.writes = locks.locks_last([call for call in expansion.writes if call not in held])


def _keep_for_later(run: Run, after: AfterMerge, expansion: Expansion) -> None:
    try:
        check_after_merge(run, after, len(expansion.after_merge))
    except Problem as problem:
        expansion.messages.append(messages.problem(problem))
        return
    if run.repo.config.dry_run:
        expansion.messages.append(Message("answer", f"This is a dry run, so no order was given: {after.title}."))
    else:
        expansion.after_merge.append(after)


def _yielded_by(run: Run, call: Call) -> Iterator[Yielded]:
    commands = COMMANDS | _IN_AUTOMATIONS if run.request.is_automation else COMMANDS
    if call.name not in commands:
        yield call
        return
    try:
        if call.refusal:
            raise call.refusal
        yield from commands[call.name](run, **call.args)
    except Problem as problem:
        yield replace(call, refusal=problem) if call.name in _REFUSED_AS_A_WRITE else messages.problem(problem)
