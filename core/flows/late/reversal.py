"""Whether a later command, or a later change to a thread, may reverse a request. All pure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from core.commands.table import ONLY_READ
from core.domain.call import Call
from core.text.label_names import matching

# For each of GitHub's issue events: what it is about, and what that becomes.
_EVENTS = {
    "labeled": ("label", "on"),
    "unlabeled": ("label", "off"),
    "assigned": ("assignee", "on"),
    "unassigned": ("assignee", "off"),
    "review_requested": ("reviewer", "on"),
    "review_request_removed": ("reviewer", "off"),
    "closed": ("state", "closed"),
    "reopened": ("state", "open"),
    "merged": ("state", "merged"),
    "convert_to_draft": ("draft", "on"),
    "ready_for_review": ("draft", "off"),
    "head_ref_restored": ("branch", "on"),
    "milestoned": ("milestone", "on"),
    "demilestoned": ("milestone", "off"),
    "renamed": ("title", "changed"),
    "locked": ("lock", "on"),
    "unlocked": ("lock", "off"),
    "pinned": ("pin", "on"),
    "unpinned": ("pin", "off"),
    "issue_type_added": ("type", "on"),
    "issue_type_changed": ("type", "on"),
    "issue_type_removed": ("type", "off"),
}
ANYONE = "*"  # as a change's name: whom it concerns is known only when it is made


@dataclass(frozen=True)
class Change:
    number: int | None  # of the thread
    what: str
    becomes: str
    name: str = ""  # which label, person or approval

    def opposes(self, other: "Change") -> bool:
        if (self.number, self.what) != (other.number, other.what) or self.becomes == other.becomes:
            return False
        if self.what == "label":
            return bool(matching(self.name, [other.name]) or matching(other.name, [self.name]))
        if self.what == "approval" and not (self.name and other.name):  # a decision with no id may mean any
            return True
        return ANYONE in (self.name, other.name) or self.name.lower() == other.name.lower()


def only_reads(calls: Sequence[Call]) -> bool:
    return all(call.name in ONLY_READ for call in calls)


def changes_of_calls(calls: Iterable[Call], here: int | None) -> list[Change]:
    """Leaves out what nothing takes back, such as a comment."""
    changes: list[Change] = []
    for call in calls:
        number = call.args.get("number") or here
        changes += _changes_of_call(call, number)
    return changes


def _changes_of_call(call: Call, number: int | None) -> Iterator[Change]:
    match call.name:
        case "add_labels":
            yield from (Change(number, "label", "on", name) for name in call.args["labels"])
        case "remove_label":
            yield Change(number, "label", "off", call.args["label"])
        case "add_assignees":
            yield from (Change(number, "assignee", "on", name) for name in call.args["assignees"])
        case "assign_by_name" | "reassign_by_name":
            yield from (Change(number, "assignee", "on", name.removeprefix("@")) for name in call.args["names"])
            if call.name == "reassign_by_name":
                yield Change(number, "assignee", "off", call.args.get("old") or ANYONE)
        case "remove_assignees":
            yield from (Change(number, "assignee", "off", name) for name in call.args["assignees"])
        case "request_reviewers":
            for name in call.args["reviewers"]:
                login_or_team = name.rpartition("/")[2]  # events name a team without its organization
                yield Change(number, "reviewer", "on", login_or_team)
        case "request_review_by_name":
            for name in call.args["names"]:
                yield Change(number, "reviewer", "on", name.removeprefix("@").rpartition("/")[2])
        case "remove_reviewers":
            yield from (Change(number, "reviewer", "off", name.rpartition("/")[2]) for name in call.args["reviewers"])
        case "unassign_all":
            yield Change(number, "assignee", "off", ANYONE)
        case "request_code_owners":
            yield Change(number, "reviewer", "on", ANYONE)
        case "set_milestone":
            yield Change(number, "milestone", f"to {call.args.get('title')}" if call.args.get("title") else "off")
        case "set_issue_type":
            yield Change(number, "type", f"to {call.args.get('name')}" if call.args.get("name") else "off")
        case "lock_conversation" | "unlock_conversation":
            yield Change(number, "lock", "on" if call.name == "lock_conversation" else "off")
        case "pin_issue" | "unpin_issue":
            yield Change(number, "pin", "on" if call.name == "pin_issue" else "off")
        case "update_pull_request" if call.args.get("draft") is not None:
            yield Change(number, "draft", "on" if call.args["draft"] else "off")
        case "update_issue" | "update_pull_request" if call.args.get("title"):
            yield Change(number, "title", f"to {call.args['title']}")
        case "update_issue" if call.args.get("milestone") is not None:
            yield Change(number, "milestone", "on" if call.args["milestone"] else "off")
        case "close_issue" | "close_later":
            yield Change(number, "state", "closed")
        case "update_issue" if call.args.get("state"):
            yield Change(number, "state", call.args["state"])
        case "merge_pull_request" | "merge_when_green":
            yield Change(number, "state", "merged")
            yield Change(number, "draft", "off")
        case "delete_branch":
            yield Change(number, "branch", "off")
        case "approve" | "reject":
            yield Change(None, "approval", call.name, call.args["id"] or "")


def change_of_event(event: dict[str, Any], number: int) -> Change | None:
    if event["event"] not in _EVENTS:
        return None
    what, becomes = _EVENTS[event["event"]]
    return Change(number, what, becomes, _subject_of(event))


def _subject_of(event: dict[str, Any]) -> str:
    """The name of the label, person or team that an event is about, if any."""
    for field in ("label", "assignee", "requested_reviewer", "requested_team"):
        subject = event.get(field)
        if subject:
            return subject.get("login") or subject.get("slug") or subject.get("name") or ""
    return ""


def any_opposed(earlier: Sequence[Change], later: Sequence[Change]) -> bool:
    return any(one.opposes(other) for one in earlier for other in later)
