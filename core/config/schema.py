"""What `.github/countersign.yml` and the operator's policy may say."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Approval = bool | Literal["auto"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)


class Evaluation(Section):
    max_risk: float = Field(1, ge=0, le=2)
    min_intent: float = Field(0.6, ge=0, le=1)
    min_preset_probability: float = Field(0.7, ge=0, le=1)
    max_presets: int = Field(2, ge=1, le=4)


class Workers(Section):
    max_workers: int = Field(4, ge=1, le=16)
    max_concurrency: int = Field(4, ge=1, le=16)
    on_failure: Literal["skip_dependents", "abort", "continue"] = "skip_dependents"
    retries: int = Field(1, ge=0, le=3)
    delegate: bool = False
    max_depth: int = Field(1, ge=1, le=4)
    verifier: str | None = None  # a profile's name
    require_verification: bool = False
    repair_rounds: int = Field(1, ge=0, le=2)


class Profile(Section):
    tool_names: list[str]
    system_prompt: str = ""
    model: str | None = None


class Terms(Section):
    unsafe: list[str] = []
    high_risk: list[str] = []
    parallel: list[str] = []
    area: list[str] = []


class Budgets(Section):
    turns: int = Field(30, ge=1)
    tokens: int = Field(400_000, ge=1)
    dollars: float = Field(1.0, ge=0)
    seconds: float = Field(600, gt=0)
    dollars_per_day: float = Field(5.0, ge=0)
    automation_dollars_per_day: float = Field(1.0, ge=0)
    requests_per_hour: int = Field(60, ge=1)  # one person's requests that need a model
    automation_runs_per_hour: int = Field(60, ge=1)


class Identity(Section):
    name: str
    email: str


class Commits(Section):
    author: Identity | None = None
    committer: Identity | None = None
    co_authors: list[Identity] = []


class Condition(Section):
    label: list[str] = []
    author: list[str] = []
    draft: bool | None = None
    base: list[str] = []
    paths: list[str] = []


class Automation(Section):
    event: Literal[
        "issues.opened",
        "issues.labeled",
        "pull_request.opened",
        "pull_request.ready_for_review",
        "pull_request.synchronize",
        "workflow_run.failed",
        "schedule",
    ]
    request: str = Field(min_length=1)
    every: Literal["hour", "day", "week"] = "day"  # for a schedule
    preset: list[str] = []
    allow: list[str] = ["add_labels"]
    labels: list[str] = ["bug", "enhancement", "question", "documentation"]
    condition: Condition = Field(Condition(), alias="if")


class Config(Section):
    preset: list[str] = []  # empty: auto
    include: list[str] = []
    exclude: list[str] = []
    require_approval: Literal[True, "auto"] | dict[str, Approval] = "auto"
    evaluation: Evaluation = Evaluation()
    protected_labels: list[str] = [
        *("automerge", "auto-merge", "lgtm", "approved", "ok-to-test", "safe to test"),
        *("deploy*", "backport*", "do-not-merge*", "hold"),
    ]
    respond_to: Literal["triage", "write", "maintain", "admin"] = "triage"
    approvers: Literal["writers", "others"] = "writers"
    check_runs: bool = True
    dry_run: bool = False
    instructions: str = ""
    workers: Workers = Workers()
    profiles: dict[str, Profile] = {}
    intents: dict[str, list[str]] = {}
    terms: Terms = Terms()
    budgets: Budgets = Budgets()
    commits: Commits = Commits()
    automations: list[Automation] = []

    def approval_for(self, tool: str) -> Approval | None:
        """True: always ask. "auto": opted in. False: no evaluator. None: the tool's own default."""
        if isinstance(self.require_approval, dict):
            return self.require_approval.get(tool)
        return True if self.require_approval is True else None


class Ceilings(Section):
    max_risk: float = Field(1, ge=0, le=2)
    models: list[str] = []  # those that a profile may name, besides the configured one
    budgets: Budgets = Budgets()
    dollars_per_day: float = Field(20.0, ge=0)  # for the whole deployment


class Pace(Section):
    """Writes for one installation. GitHub allows 80 a minute that create content."""

    per_second: float = Field(1.0, gt=0)
    burst: int = Field(20, ge=1)


class Policy(Section):
    defaults: dict[str, Any] = {}
    ceilings: Ceilings = Ceilings()
    accounts: list[str] = []
    pace: Pace = Pace()
