"""Putting a hold on, and lifting it. GitHub's auto-merge and merge queue heed no label, so a hold stops them too."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from core.domain.call import Call
from core.domain.roles import Role
from core.errors import Problem
from core.run import Run
from core.store.messages import Message
from core.text.outbound import code
from core.tools.label_policy import blocks_among, has_a_block
from core.tools.pending_merges import pending_merge

_NOTE = "GitHub's own merging heeds no label, so stopping it is part of the hold. Lifting the hold does not restart it."


def with_merges_stopped(run: Run, calls: Sequence[Call]) -> Iterator[Call]:
    """The label goes on last, so that its own outcome can warn of a merge that is still pending."""
    may_stop_a_merge = run.request.role >= Role.WRITE and not run.request.is_by_config
    for call in calls:
        if may_stop_a_merge and _is_a_hold(run, call):
            with suppress(Problem):  # such as a thread that does not exist, which the label's own plan reports
                if stops := stop_pending_merge(run, run.context.number(call.args.get("number"))):
                    run.context.note(_NOTE)
                    yield from stops
        yield call


def stop_pending_merge(run: Run, number: int) -> list[Call]:
    pending = pending_merge(run.context, number)
    calls = []
    if pending.is_queued:
        calls.append(Call("dequeue_pull_request", {"number": number}))
    if pending.is_automatic:
        calls.append(Call("disable_pull_request_auto_merge", {"number": number}))
    return calls


def blocks_left(run: Run, calls: Sequence[Call]) -> Iterator[Message]:
    """Whoever lifts one block is told of any other, or would take the thread to be free."""
    thread = run.request.thread
    if thread is None:
        return
    here = [call for call in calls if call.args.get("number") in (None, thread.number)]
    removed = [call.args["label"] for call in here if call.name == "remove_label"]
    if not has_a_block(run.repo.config, removed):
        return
    for label in blocks_among(run.repo.config, thread.labels):
        if label not in removed:
            command = code(f'unlabel "{label}"')
            yield Message("note", f"#{thread.number} stays blocked by the label {code(label)}. {command} lifts that.")


def _is_a_hold(run: Run, call: Call) -> bool:
    return call.name == "add_labels" and has_a_block(run.repo.config, call.args.get("labels", ()))
