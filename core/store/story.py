"""All that the journal knows of one run. The reply, the check run, the terminal and the dashboard render this."""

from dataclasses import dataclass

from core.store import actions, approvals, messages, orders, posts, runs, trace
from core.store.actions import Action
from core.store.approvals import Approval
from core.store.database import Tx
from core.store.messages import Message
from core.store.orders import Order
from core.store.trace import Entry

FAILED = ("failed", "unknown", "void")


@dataclass(frozen=True)
class Story:
    run: runs.Record
    actions: list[Action]
    approvals: list[Approval]
    messages: list[Message]
    trace: list[Entry]
    posts: dict[str, posts.Post]
    orders: list[Order]

    def said(self, kind: str, since: float = 0) -> list[str]:
        """The messages of one kind, without the repeats that a retried job leaves."""
        return list(dict.fromkeys(each.text for each in self.messages if each.kind == kind and each.at >= since))

    def under(self, approval: Approval) -> list[Action]:
        return [action for action in self.actions if action.approval_id == approval.id]

    def skipped_beside(self, approval: Approval) -> list[Action]:
        """The writes that were asked for together with this approval's, and are not part of it."""
        batches = {action.batch for action in self.under(approval)}
        skipped = [action for action in self.actions if action.result.code == actions.SKIPPED]
        return [action for action in skipped if action.batch in batches and action.approval_id is None]

    def is_ordered(self, action: Action) -> bool:
        """Whether it has become a standing order, which tells by itself how it ends."""
        return any(order.position == action.position for order in self.orders)

    def check_url(self, approval: Approval) -> str | None:
        post = self.posts.get(f"check:{approval.id}")
        return (post.result or {}).get("url") if post else None

    @property
    def told(self) -> list[Action]:
        """Leaves out repeats, slips that a model went on to mend, and skipped writes that it proposed again."""
        return [
            action
            for index, action in enumerate(self.actions)
            if action.state != "repeat" and not self._mended(action, self.actions[index + 1 :])
        ]

    @property
    def only_stands(self) -> bool:
        """All that is left of the run is standing orders."""
        batches = {order.batch for order in self.orders}
        others = [action for action in self.actions if not self.is_ordered(action) and action.batch not in batches]
        return bool(self.orders) and not any(action.state in actions.OPEN for action in others)

    @property
    def went_as_asked(self) -> bool:
        """There is nothing to add to what GitHub itself shows."""
        extra = any(each.kind in ("answer", "note", "problem", "closing", "question") for each in self.messages)
        return not (extra or self.approvals or self.orders or self.run.sealed) and all(
            action.state == "done" and not action.result.outcome.note for action in self.told
        )

    @staticmethod
    def _mended(action: Action, later: list[Action]) -> bool:
        retries = [other for other in later if other.plan.tool == action.plan.tool and other.batch != action.batch]
        if action.result.code == actions.SKIPPED:
            return any(other.plan.target == action.plan.target for other in retries)
        return action.is_slip and bool(retries)


def load(tx: Tx, run_id: int) -> Story:
    record = runs.get(tx, run_id)
    assert record is not None
    listed = actions.of_run(tx, run_id)
    asked = approvals.of_run(tx, run_id) if any(action.approval_id for action in listed) else []
    told = messages.of_run(tx, run_id)
    logged = trace.of_run(tx, run_id)
    return Story(record, listed, asked, told, logged, posts.of_run(tx, run_id), orders.of_run(tx, run_id))
