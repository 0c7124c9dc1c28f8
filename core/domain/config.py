"""What `.github/countersign.yml` and the operator's policy may say."""

from typing import Any, Literal

from pydantic import Field, TypeAdapter, ValidationError, field_validator

from core.domain.automation import Automation, Stale
from core.domain.config_section import Section, Word, fold, mistake, shown
from core.domain.shortcut import MOST_SHORTCUTS, Shortcut, named

Approval = bool | Literal["auto"]

_BOOLEAN = TypeAdapter(bool)


class Evaluation(Section):
    max_risk: float = Field(
        1, ge=0, le=2, description="The highest risk that runs unasked: 0 negligible, 1 reversible."
    )
    min_intent: float = Field(0.6, ge=0, le=1, description="How likely it must be that the request asked for a write.")
    min_preset_probability: float = Field(0.7, ge=0, le=1, description="How likely a preset must be to be chosen.")
    max_presets: int = Field(2, ge=1, le=4, description="The most presets that one request gets.")


class Workers(Section):
    max_workers: int = Field(4, ge=1, le=16, description="The most specialists for one request.")
    max_concurrency: int = Field(4, ge=1, le=16, description="The most specialists that run at once.")
    on_failure: Literal["skip_dependents", "abort", "continue"] = Field(
        "skip_dependents", description="What follows when a specialist fails."
    )
    retries: int = Field(1, ge=0, le=3, description="Further tries for a failed specialist.")
    delegate: bool = Field(False, description="Let the model decide when to start specialists.")
    max_depth: int = Field(1, ge=1, le=4, description="How many levels of specialists `delegate` allows.")
    verifier: str | None = Field(None, description="The profile that checks the specialists' findings.")
    require_verification: bool = Field(False, description="Mark findings that no verifier passed as needing review.")
    repair_rounds: int = Field(1, ge=0, le=2, description="How often findings that fail verification are redone.")


class Profile(Section):
    tool_names: list[str] = Field(max_length=5, description="The specialist's tools, all of which only read.")
    system_prompt: str = Field("", description="The specialist's instructions.")
    model: str | None = Field(None, description="Another model, if the operator allows it.")


class Terms(Section):
    unsafe: list[Word] = Field([], description="Words for which a request is refused.")
    high_risk: list[Word] = Field([], description="Words for which a change needs a plan first.")
    parallel: list[Word] = Field([], description="Words that ask for separate specialists.")
    area: list[Word] = Field([], description="Names of parts of the project that can be worked on separately.")


class Budgets(Section):
    turns: int = Field(30, ge=1, description="Model calls in one run.")
    tokens: int = Field(400_000, ge=1, description="Tokens in one run.")
    dollars: float = Field(2.0, ge=0, description="Dollars for one run.")
    seconds: float = Field(600, gt=0, description="Seconds for one run.")
    dollars_per_day: float = Field(5.0, ge=0, description="Dollars a day for the repository.")
    automation_dollars_per_day: float = Field(1.0, ge=0, description="Dollars a day for its automations.")
    requests_per_hour: int = Field(60, ge=1, description="One person's requests an hour that need a model.")
    automation_runs_per_hour: int = Field(60, ge=1, description="Model runs an hour of the automations.")


class Identity(Section):
    name: str = Field(pattern=r"^[^<>\r\n]+$", description="A name on one line.")
    email: str = Field(pattern=r"^[^<>\s@]+@[^<>\s@]+$", description="An email address.")


class Commits(Section):
    author: Identity | None = Field(None, description="The author of the app's commits.")
    committer: Identity | None = Field(None, description="Their committer.")
    co_authors: list[Identity] = Field([], description="People named in Co-authored-by trailers.")


def _approval(value: Any, *place: str) -> Approval:
    try:
        return "auto" if fold(value) == "auto" else _BOOLEAN.validate_python(value)
    except ValidationError:
        fix = "Write `auto`, `true`, or a choice for each tool, such as `{add_labels: false}`."
        given = shown(value) if value else "An empty value"
        raise mistake(f"{given} is not a choice for `require_approval`.", fix, *place) from None


class Config(Section):
    """Countersign's settings for one repository."""

    preset: list[str] = Field([], description="`auto`, or the presets whose tools every request gets.")  # empty: auto
    include: list[str] = Field([], description="Tools that every request gets as well.")
    exclude: list[str] = Field([], description="Tools that no request gets.")
    require_approval: Literal[True, "auto"] | dict[str, Approval] = Field(
        "auto", description="`auto`; `true`, so that every write asks; or `auto`, `true` or `false` for each tool."
    )
    evaluation: Evaluation = Field(Evaluation(), description="The thresholds of auto approval and auto presets.")
    protected_labels: list[Word] = Field(
        [
            *("automerge*", "autosubmit", "autosquash", "autorebase", "auto-approve*", "ship it"),
            *("merge when*", "merge on green", "merge me", "merge it", "please merge", "merge queue"),
            *("ready to merge", "ready for merge", "ok to merge", "good to merge", "ready to land"),
            *("^merge", "^land", "^ship", "action: merge", "status: merge", "bot: merge", "ci: merge", "pr: merge"),
            *("bors merge", "bors r+", "mergify merge", "kodiak merge", "commit queue*", "^squash*merge"),
            *("^rebase*merge", "merge now", "merge ready", "merge asap", "merge after*", "merge once*", "merge if*"),
            *("safe to merge", "approved*merge", "ready to ship", "ok to ship", "good to ship", "ship when*"),
            *("ok to land", "please land", "land it", "land when*"),
            *("lgtm", "approved", "ok-to-test", "safe to test", "safe for testing", "run ci"),
            *("deploy*", "backport*", "cherry-pick*"),
        ],
        description=(
            "Labels that grant trust or start a merge, so adding or removing one asks. "
            "`*` matches anything, and `^` at the start allows no prefix."
        ),
    )
    blocking_labels: list[Word] = Field(
        [
            *("hold", "do-not-merge*", "don't merge", "do not land", "dnm", "no merge", "not ready to merge"),
            *("wip", "work in progress", "blocked", "blocked by*", "blocked on*"),
        ],
        description="Labels that refuse a merge. Adding one is routine, and removing one asks. `*` matches anything.",
    )
    respond_to: Literal["triage", "write", "maintain", "admin"] = Field(
        "triage", description="The lowest role that may ask."
    )
    approvers: Literal["writers", "others"] = Field(
        "writers", description="Who may approve: any writer, or only one who is not the requester."
    )
    check_runs: bool = Field(True, description="Offer approvals as check runs with buttons, as well as by comment.")
    dry_run: bool = Field(False, description="Report what would happen, and write nothing but that report.")
    instructions: str = Field("", max_length=20_000, description="Added to the model's instructions.")
    workers: Workers = Field(Workers(), description="Limits on specialists.")
    profiles: dict[Word, Profile] = Field({}, description="Reusable specialists, by name.")
    intents: dict[Word, list[Word]] = Field({}, description="Further kinds of request, each with the words for it.")
    terms: Terms = Field(Terms(), description="Further words for the router.")
    budgets: Budgets = Field(Budgets(), description="Limits on spending, within the operator's ceilings.")
    commits: Commits = Field(Commits(), description="Whose names the app's commits carry.")
    shortcuts: dict[str, Shortcut] = Field(
        {}, max_length=MOST_SHORTCUTS, description="The project's own commands: a sentence of commands for each name."
    )
    slash_commands: bool = Field(False, description="Take lines such as `/kind bug` as commands, with no mention.")
    automations: list[Automation] = Field([], max_length=50, description="Requests that events start.")
    stale: Stale = Field(Stale(), description="What `stale` takes, and when it warns and closes.")

    @field_validator("require_approval", mode="before")
    @classmethod
    def _approvals(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {tool: _approval(value, tool) for tool, value in given.items()}
        approval = _approval(given)
        if approval is not False:
            return approval
        fix = "Write `auto`, or name each tool that needs no evaluator: `require_approval: {add_labels: false}`."
        raise mistake("Approval cannot be turned off for every tool at once.", fix)

    @field_validator("shortcuts")
    @classmethod
    def _shortcut_names(cls, given: dict[str, Shortcut]) -> dict[str, Shortcut]:
        return named(given)

    def approval_for(self, tool: str) -> Approval | None:
        """True: always ask. "auto": opted in. False: no evaluator. None: the tool's own default."""
        if isinstance(self.require_approval, dict):
            return self.require_approval.get(tool)
        return True if self.require_approval is True else None


class Ceilings(Section):
    """The most that a repository's file can ask for."""

    max_risk: float = Field(1, ge=0, le=2)
    models: list[str] = []  # those that a profile may name, besides the configured one
    budgets: Budgets = Budgets()
    dollars_per_day: float = Field(20.0, ge=0)  # for the whole deployment


class Pace(Section):
    """How fast one installation may write. If set, it replaces GitHub's limits of 80 a minute and 500 an hour."""

    per_second: float = Field(1.0, gt=0)
    burst: int = Field(20, ge=1)


class Policy(Section):
    """The operator's settings for all repositories."""

    defaults: dict[str, Any] = {}
    ceilings: Ceilings = Ceilings()
    accounts: list[Word] = []
    pace: Pace | None = None
