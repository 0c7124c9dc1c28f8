"""All that the journal knows of one run. The reply, the check run, the terminal and the dashboard render this."""

from dataclasses import dataclass

from core.store import actions, approvals, posts, runs
from core.store.actions import Action
from core.store.approvals import Approval
from core.store.database import Tx

FAILED = ("failed", "unknown", "void")


@dataclass(frozen=True)
class Story:
    run: runs.Record
    actions: list[Action]
    approvals: list[Approval]
    trace: list[runs.Entry]
    posts: dict[str, posts.Post]

    def said(self, kind: str, since: float = 0) -> list[str]:
        """Without the repeats that a retried job leaves."""
        return list(dict.fromkeys(entry.text for entry in self.trace if entry.kind == kind and entry.at >= since))

    def under(self, approval: Approval) -> list[Action]:
        return [action for action in self.actions if action.approval_id == approval.id]

    def check_url(self, approval: Approval) -> str | None:
        post = self.posts.get(f"check:{approval.id}")
        return (post.result or {}).get("url") if post else None

    @property
    def told(self) -> list[Action]:
        """Leaves out repeats, and slips that a model went on to mend."""
        return [
            action
            for index, action in enumerate(self.actions)
            if action.state != "repeat" and not self._mended(action, self.actions[index + 1 :])
        ]

    @property
    def went_as_asked(self) -> bool:
        """There is nothing to add to what GitHub itself shows."""
        extra = any(entry.kind in ("answer", "note", "problem", "closing") for entry in self.trace)
        return not (extra or self.approvals or self.run.sealed) and all(
            action.state == "done" and not action.result.outcome.note for action in self.told
        )

    @staticmethod
    def _mended(action: Action, later: list[Action]) -> bool:
        return action.is_slip and any(
            other.plan.tool == action.plan.tool and other.batch != action.batch for other in later
        )


def load(tx: Tx, run_id: int) -> Story:
    record = runs.get(tx, run_id)
    assert record is not None
    listed = actions.of_run(tx, run_id)
    asked = approvals.of_run(tx, run_id) if any(action.approval_id for action in listed) else []
    return Story(record, listed, asked, runs.trace(tx, run_id), posts.of_run(tx, run_id))
