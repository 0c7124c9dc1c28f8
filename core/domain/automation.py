"""What the config's `automations` and `stale` may say."""

import re
from typing import Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from core.domain.config_section import Section, Word, fold, mistake, shown
from core.text.expressions import BadExpression, compiled
from core.text.path_patterns import MOST_ALTERNATIVES, is_too_wide, negates_or_repeats
from core.text.title_patterns import expression_in

# These tell of a thread's way from its opening to its checks. While the config is unknown, one has it read.
PROGRESS_EVENTS = (
    "issues.opened",
    "issues.labeled",
    "pull_request.opened",
    "pull_request.ready_for_review",
    "pull_request.synchronize",
    "workflow_run.failed",
)
# Rules on these pass a thread back and forth, so a label that a rule took off may come back.
TAKING_TURNS = ("issue_comment.created", "pull_request_review.submitted", "issues.reopened", "pull_request.reopened")
NEVER = -1  # as `days_before_close`

# GitHub's own names, whose nearest in spelling means something else.
_NO_EVENT = re.compile(r"pull_request_target.*|.*\.(?:un[a-z]+|edited|deleted|assigned|locked|dismissed)")
# The inputs of actions/stale, less `issue` and `pr`, that have another name here.
_KEY_OF_INPUT = {
    "daysbeforestale": "days_before_stale",
    "daysbeforeclose": "days_before_close",
    "onlylabels": "only_labels",
    "anyoflabels": "any_of_labels",
    "exemptlabels": "exempt_labels",
    "exemptdraft": "exempt_drafts",
    "exemptassignees": "exempt_assignees",
    "exemptallassignees": "exempt_assignees",
    "exemptmilestones": "exempt_milestones",
    "exemptallmilestones": "exempt_milestones",
    "stalelabel": "label",
    "stalemessage": "message",
    "closemessage": "close_message",
}
_INPUT_WITH_NO_KEY = re.compile(r"close(?:label|reason)|operationsperrun")

_LIKE_AN_EXPRESSION = re.compile(r"^\^|\$$|\.\*|\\[\[(bdsw]|\w\|\w")


class Condition(Section):
    label: list[Word] = Field([], description="The item has one of these labels. `*` matches anything.")
    author: list[Word] = Field([], description="One of these people opened it.")
    draft: bool | None = Field(None, description="The pull request is, or is not, a draft.")
    base: list[Word] = Field([], description="The pull request is against one of these branches.")
    paths: list[Word] = Field([], description="The pull request changes a file that matches one of these patterns.")
    without_label: list[Word] = Field([], description="The item has none of these labels. `*` matches anything.")
    title: list[Word] = Field(
        [],
        max_length=20,
        description="The title holds one of these texts, or fits a pattern with `*` or a `/regular expression/`.",
    )
    first_time_contributor: bool | None = Field(
        None, description="It is, or is not, a newcomer's first issue or first pull request here."
    )
    kind: list[Literal["issue", "pull_request"]] = Field([], description="The item is an issue, or a pull request.")
    state: list[Literal["open", "closed", "merged"]] = Field([], description="The item is in one of these states.")
    by: list[Literal["author", "others", "maintainer"]] = Field(
        [], description="Who caused the event: the item's author, anyone else, or someone with the triage role."
    )
    review: list[Literal["approved", "changes_requested", "commented"]] = Field(
        [], description="The review has one of these verdicts."
    )

    @field_validator("base", "paths")
    @classmethod
    def _narrow_enough(cls, patterns: list[str]) -> list[str]:
        for index, pattern in enumerate(patterns):
            if negates_or_repeats(pattern):
                cause = f"{shown(pattern)} has a group that negates or repeats, which is not supported."
                fix = (
                    'Leave paths out with a further pattern, as in `["**", "!docs/**"]`, and write choices as `{a,b}`. '
                    r"For a parenthesis in a name, write `\(`."
                )
                raise mistake(cause, fix, index)
            if is_too_wide(pattern):
                cause = f"{shown(pattern)} stands for more than {MOST_ALTERNATIVES} alternatives."
                raise mistake(cause, "Use fewer braces and `**/`, or write several patterns.", index)
        return patterns

    @field_validator("title")
    @classmethod
    def _clearly_text_or_expression(cls, patterns: list[str]) -> list[str]:
        for index, pattern in enumerate(patterns):
            expression = expression_in(pattern)
            if expression is None:
                if _LIKE_AN_EXPRESSION.search(pattern):
                    cause = f"{shown(pattern)} looks like a regular expression."
                    raise mistake(cause, "Put it between slashes, as in `/^fix/`.", index)
                continue
            try:
                compiled(expression, any_case=True)
            except BadExpression as error:
                cause = f"{shown(pattern)} is not a usable regular expression: {error}."
                raise mistake(cause, "Correct it.", index) from None
        return patterns


class Stale(Section):
    pull_requests: bool = Field(False, description="Take pull requests as well as issues.")
    days_before_stale: int = Field(60, ge=1, le=9999, description="Idle days before the warning.")
    days_before_close: int = Field(7, ge=NEVER, le=9999, description="Further idle days before closing. -1 is never.")
    only_labels: list[Word] = Field([], description="Take only items with all of these labels.")
    any_of_labels: list[Word] = Field([], description="Take only items with one of these labels.")
    exempt_labels: list[Word] = Field([], description="Spare items with one of these labels.")
    exempt_drafts: bool = Field(False, description="Spare pull requests that are drafts.")
    exempt_assignees: list[Word] = Field([], description="Spare items assigned to one of these people. `*` is anyone.")
    exempt_milestones: list[Word] = Field(["*"], description="Spare items in one of these milestones. `*` is any.")
    label: str = Field("", max_length=50, description="Goes on with the warning, and comes off with new activity.")
    message: str = Field("", max_length=1500, description="The warning, in place of the usual one.")
    close_message: str = Field("", max_length=1500, description="A comment that goes with the closing.")

    @model_validator(mode="before")
    @classmethod
    def _no_input_of_the_action(cls, given: Any) -> Any:
        for typed in given if isinstance(given, dict) else ():
            plain = fold(re.sub(r"[-_](?:issue|pr)\b", "", str(typed).replace("_", "-")))
            cause = f"{shown(typed)} is an input of actions/stale, and not a key here."
            if plain in _KEY_OF_INPUT and fold(typed) != fold(_KEY_OF_INPUT[plain]):
                fix = f"Write `{_KEY_OF_INPUT[plain]}`. To treat pull requests otherwise, give them an automation."
                raise mistake(cause, fix, typed)
            if _INPUT_WITH_NO_KEY.fullmatch(plain):
                raise mistake(cause, "There is no such setting, so remove it.", typed)
        return given

    @field_validator("days_before_close", mode="before")
    @classmethod
    def _never(cls, given: Any) -> Any:
        return NEVER if fold(given) == "never" else given

    @field_validator("exempt_assignees", "exempt_milestones", mode="before")
    @classmethod
    def _all_or_none(cls, given: Any) -> Any:
        """actions/stale has a switch beside each list, such as `exempt-all-assignees: true`."""
        names = given if isinstance(given, list) else [given]
        switch = fold(names[0]) if len(names) == 1 else ""
        if switch == "true":
            return ["*"]
        if switch == "false":
            return []
        return given

    def under(self, own: "Stale | None") -> "Stale":
        """These settings, but for those that an automation sets for itself."""
        return self.model_copy(update=own.model_dump(exclude_unset=True)) if own else self


class Automation(Section):
    event: Literal[
        "issues.opened",
        "issues.labeled",
        "issues.closed",
        "issues.reopened",
        "issue_comment.created",
        "pull_request.opened",
        "pull_request.ready_for_review",
        "pull_request.synchronize",
        "pull_request.labeled",
        "pull_request.closed",
        "pull_request.merged",
        "pull_request.reopened",
        "pull_request_review.submitted",
        "workflow_run.failed",
        "schedule",
    ] = Field(description="What starts it.")
    request: str = Field(min_length=1, description="What to do, as you would write it in a comment.")
    every: Literal["hour", "day", "week"] = Field("day", description="How often a schedule runs.")
    preset: list[str] = Field([], description="`auto`, or the presets whose tools it gets.")
    allow: list[str] = Field(["add_labels"], description="The writes that it may make unasked.")
    propose: list[str] = Field([], description="Further writes that its model may propose, which wait for approval.")
    labels: list[Word] = Field(
        ["bug", "enhancement", "question", "documentation"], description="The labels that a model may pick."
    )
    condition: Condition = Field(Condition(), alias="if", description="What must hold for it to run.")
    stale: Stale | None = Field(None, description="Settings for `stale` that hold for this entry alone.")

    @model_validator(mode="before")
    @classmethod
    def _one_event_of_ours(cls, given: Any) -> Any:
        event = given.get("event") if isinstance(given, dict) else None
        if isinstance(event, list):
            raise mistake("An automation has one `event`.", "Write an entry for each.", "event")
        if isinstance(event, str) and _NO_EVENT.fullmatch(event):
            events = ", ".join(map(shown, get_args(cls.model_fields["event"].annotation)))
            raise mistake(f"No automation can run on {shown(event)}.", f"Use one of {events}.", "event")
        return given

    @model_validator(mode="after")
    def _condition_suits_the_event(self) -> Self:
        if self.condition.review and self.event != "pull_request_review.submitted":
            fix = "Use the event `pull_request_review.submitted`."
            raise mistake(f"`{self.event}` has no review.", fix, "if", "review")
        if self.condition.by and self.event == "schedule":
            raise mistake("Nobody causes a schedule.", "For who opened an item, use `author`.", "if", "by")
        return self
