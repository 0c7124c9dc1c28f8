"""Everything that the sandbox remembers, as plain dataclasses."""

from __future__ import annotations

import itertools
import time
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
Files = dict[str, bytes]
ROLES = ["read", "triage", "write", "maintain", "admin"]

# GitHub's ids have outgrown 32 bits, so a column that is too narrow should fail here too.
new_id = itertools.count(3_000_000_001).__next__
new_discussion_comment_id = itertools.count(15_000_001).__next__  # GraphQL gives these only as 32-bit numbers


class Refusal(Exception):
    """An error answer in GitHub's form."""

    def __init__(self, status: int, message: str = "Not Found", errors: list[Any] | None = None) -> None:
        super().__init__(message, *errors or [])
        self.status = status
        self.body: Json = {"message": message, "status": str(status), **({"errors": errors} if errors else {})}


def invalid(name: str, message: str, code: str = "invalid") -> Refusal:
    return Refusal(422, "Validation Failed", [{"field": name, "code": code, "message": message}])


@dataclass(eq=False, kw_only=True)
class Record:
    id: int = field(default_factory=new_id)
    created_at: float = field(default_factory=time.time, repr=False)
    updated_at: float = field(default=0, repr=False)

    def __post_init__(self) -> None:
        self.updated_at = self.created_at

    @property
    def node_id(self) -> str:
        return f"{type(self).__name__}_{self.id}"


@dataclass(eq=False)
class App(Record):
    permissions: dict[str, str]
    events: list[str]
    slug: str = "countersign"
    owner: str = "acme"
    client_id: str = "Iv23liSandbox0000000"
    client_secret: str = "sandbox-client-secret"
    webhook_secret: str = "sandbox-webhook-secret"
    setup_url: str | None = None
    callback_urls: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Installation(Record):
    account: str
    permissions: dict[str, str]
    suspended: bool = False


@dataclass
class Token:
    """An installation's token, or (with no installation) a person's."""

    login: str
    expires_at: float
    installation: Installation | None = None
    permissions: dict[str, str] | None = None
    repository_ids: list[int] | None = None


@dataclass(eq=False)
class Label(Record):
    name: str
    color: str
    description: str | None = None


@dataclass(eq=False)
class Reaction(Record):
    content: str
    author: str


@dataclass(eq=False)
class Event(Record):
    thread: Issue = field(repr=False)
    event: str
    actor: str
    detail: Json


@dataclass(eq=False)
class Comment(Record):
    thread: Issue = field(repr=False)
    author: str
    body: str
    reply_to: Comment | None = field(default=None, repr=False)
    reactions: list[Reaction] = field(default_factory=list)
    minimized: str | None = None
    path: str | None = None
    line: int | None = None
    start_line: int | None = None
    side: str = "RIGHT"
    commit: str = ""
    review_id: int | None = None
    resolved: bool = False
    resolved_by: str | None = None


@dataclass(eq=False)
class Review(Record):
    thread: Pull = field(repr=False)
    author: str
    body: str
    state: str
    commit: str
    minimized: str | None = None
    reactions: list[Reaction] = field(default_factory=list)


@dataclass(eq=False)
class Issue(Record):
    repo: Repo = field(repr=False)
    number: int
    author: str
    title: str
    body: str
    state: str = "open"
    state_reason: str | None = None
    closed_at: float | None = None
    duplicate_of: int | None = None
    milestone: int | None = None
    type: str | None = None
    locked: bool = False
    lock_reason: str | None = None
    pinned: bool = False
    labels: list[str] = field(default_factory=list)
    assignees: list[str] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    reactions: list[Reaction] = field(default_factory=list)
    events: list[Event] = field(default_factory=list, repr=False)
    section = "issues"

    @property
    def html_url(self) -> str:
        return f"{self.repo.html_url}/{self.section}/{self.number}"


class Discussion(Issue):
    section = "discussions"


@dataclass(eq=False, kw_only=True)
class Pull(Issue):
    head: str
    head_sha: str
    base: str
    base_sha: str
    fork: Repo | None = field(default=None, repr=False)
    maintainer_can_modify: bool = False
    draft: bool = False
    merged: bool = False
    merged_by: str | None = None
    merge_method: str | None = None
    merge_sha: str | None = None
    merged_commits: set[str] = field(default_factory=set, repr=False)  # all that its merge brought to the base
    reviews: list[Review] = field(default_factory=list)
    review_comments: list[Comment] = field(default_factory=list)
    requested_reviewers: list[str] = field(default_factory=list)
    requested_teams: list[str] = field(default_factory=list)
    linked_issues: list[Issue] = field(default_factory=list, repr=False)  # by hand, in the sidebar
    auto_merge: Json | None = None
    merge_request: Json | None = None  # the latest that was made through merge-async
    queued: bool = False
    section = "pull"


@dataclass(eq=False)
class Commit(Record):
    sha: str
    tree: str
    parents: list[str]
    message: str
    author: str
    files: Files = field(repr=False)
    identities: Json = field(default_factory=dict)


@dataclass(eq=False)
class CheckRun(Record):
    repo: Repo = field(repr=False)
    name: str
    head_sha: str
    status: str = "queued"
    conclusion: str | None = None
    external_id: str = ""
    details_url: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    actions: list[Json] = field(default_factory=list)
    ours: bool = True

    @property
    def buttons(self) -> list[str]:
        return [action["identifier"] for action in self.actions]

    @property
    def html_url(self) -> str:
        return f"{self.repo.html_url}/runs/{self.id}"


@dataclass(eq=False)
class Status(Record):
    sha: str
    context: str
    state: str
    description: str | None = None
    target_url: str | None = None


@dataclass(eq=False)
class Workflow(Record):
    name: str
    path: str


@dataclass(eq=False)
class WorkflowRun(Record):
    repo: Repo = field(repr=False)
    workflow: Workflow
    head_sha: str
    branch: str
    event: str
    pull: Pull | None = field(default=None, repr=False)
    status: str = "queued"
    conclusion: str | None = None
    attempt: int = 1
    jobs: list[CheckRun] = field(default_factory=list)  # On GitHub, a job and its check run share one id.
    logs: dict[int, str] = field(default_factory=dict, repr=False)


@dataclass(eq=False)
class Release(Record):
    repo: Repo = field(repr=False)
    author: str
    tag_name: str
    target_commitish: str
    name: str | None = None
    body: str = ""
    draft: bool = False
    prerelease: bool = False
    immutable: bool = False
    made_latest: int = 0  # higher for each release that is made the latest; 0 if this one never was


@dataclass
class Rules:
    """What a protected branch requires."""

    reviews: int = 0
    checks: list[str] = field(default_factory=list)
    merge_queue: bool = False
    classic: bool = False  # as classic branch protection, which the API for rulesets does not show


@dataclass(eq=False, repr=False)
class Repo(Record):
    origin: str
    owner: str
    name: str
    private: bool = False
    archived: bool = False
    default_branch: str = "main"
    parent: Repo | None = None
    installation: Installation | None = None
    roles: dict[str, str] = field(default_factory=dict)
    custom_roles: dict[str, str] = field(default_factory=dict)  # name -> the role that it extends
    labels: dict[str, Label] = field(default_factory=dict)
    milestones: list[str] = field(default_factory=list)
    closed_milestones: set[str] = field(default_factory=set)  # those of `milestones` that are closed
    issue_types: list[str] = field(default_factory=lambda: ["Task", "Bug", "Feature"])
    teams: list[str] = field(default_factory=list)  # the slugs of those that have access
    threads: dict[int, Issue] = field(default_factory=dict)
    comments: dict[int, Comment] = field(default_factory=dict)
    branches: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    commits: dict[str, Commit] = field(default_factory=dict)
    trees: dict[str, Files] = field(default_factory=dict)
    blobs: Files = field(default_factory=dict)
    protected: dict[str, Rules] = field(default_factory=dict)
    merge_methods: list[str] = field(default_factory=lambda: ["merge", "squash", "rebase"])
    allow_auto_merge: bool = True
    check_runs: list[CheckRun] = field(default_factory=list)
    ci_checks: list[CheckRun] = field(default_factory=list)
    statuses: list[Status] = field(default_factory=list)
    workflows: list[Workflow] = field(default_factory=list)
    runs: list[WorkflowRun] = field(default_factory=list)
    dispatches: list[Json] = field(default_factory=list)
    releases: list[Release] = field(default_factory=list)
    immutable_releases: bool = False
    alerts: dict[str, list[Json]] = field(
        default_factory=lambda: {"code-scanning": [], "dependabot": [], "secret-scanning": []}
    )

    @property
    def latest_release(self) -> Release | None:
        full = [release for release in self.releases if not release.draft and not release.prerelease]
        return max(full, key=lambda release: (release.made_latest, release.id), default=None)

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def html_url(self) -> str:
        return f"{self.origin}/{self.full_name}"

    @property
    def url(self) -> str:
        return f"{self.origin}/repos/{self.full_name}"

    @property
    def issues(self) -> list[Issue]:
        return [thread for thread in list(self.threads.values()) if type(thread) is Issue]

    @property
    def pulls(self) -> list[Pull]:
        return [thread for thread in list(self.threads.values()) if isinstance(thread, Pull)]

    @property
    def discussions(self) -> list[Discussion]:
        return [thread for thread in list(self.threads.values()) if isinstance(thread, Discussion)]

    def read(self, path: str, ref: str | None = None) -> str:
        ref = ref or self.default_branch
        return self.commits[self.branches.get(ref, ref)].files[path].decode()

    def find_label(self, name: str) -> Label | None:
        return next((label for label in self.labels.values() if label.name.lower() == name.lower()), None)

    def allows(self, login: str, needed: str) -> bool:
        role = self.roles.get(login, None if self.private else "read")
        return role is not None and ROLES.index(self.custom_roles.get(role, role)) >= ROLES.index(needed)
