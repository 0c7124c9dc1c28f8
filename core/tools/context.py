"""All that a tool may touch: one repository, on behalf of one request."""

import re
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from core.domain.config import Config
from core.domain.request import Repository, Request
from core.domain.roles import Role
from core.domain.writes import Plan
from core.errors import Problem
from core.github.client import Client
from core.github.roles import live_role
from core.text.inert import inert, trimmed_url
from core.tools.changed import Changed
from core.tools.links import trusted_links
from core.tools.memo import Memo
from core.tools.mentions import is_person, mentionable
from core.tools.snapshots.cache import SnapshotCache

T = TypeVar("T")

MANY_LABELS = 300  # a longer list is cached for longer, and each label is checked before it is used

_LIVE = re.compile(
    r"(?<![a-z0-9])(?:@[a-z0-9][\w/-]*|(?:https?://|www\.)\S+|[\w.-]{1,100}/[\w.-]{1,100}#\d+)", re.I | re.A
)


@dataclass
class Findings:
    """What a run's reads leave behind for its receipt."""

    notes: list[str] = field(default_factory=list)  # sentences for the reply, such as what was not read
    people: list[str] = field(default_factory=list)  # seen taking part in the request's thread
    contributors: set[str] = field(default_factory=set)  # of a release, whom its notes may mention
    links: set[str] = field(default_factory=set)  # that were dictated, or that code built. They stay live in a post
    sealed: bool = False  # it read something non-public, and so can write nothing
    idle: set[int] = field(default_factory=set)  # issues whose closing rests on nobody having answered
    own_comments: dict[int | str, Role] = field(default_factory=dict)  # that `undo` takes back, and the role it takes
    former_titles: set[str] = field(default_factory=set)  # that `undo` puts back, exactly as they were
    paths: set[str] = field(default_factory=set)  # that writes named, and the repository has
    pages: dict[int, list[int]] = field(default_factory=dict)  # of each pull request's patches, those that were read


@dataclass(frozen=True)
class Context:
    api: Client
    request: Request
    config: Config
    login: str  # whom our own writes appear under
    labels: Callable[[bool], list[str]]  # the repository's; cached, unless called with True
    findings: Findings = field(default_factory=Findings)
    files: dict[int, Changed] = field(default_factory=dict)  # of each pull request, as this job first read them
    files_lock: threading.Lock = field(default_factory=threading.Lock)  # reads made together share what is listed
    memo: Memo = field(default_factory=Memo)  # cleared for each proposal and each click
    push_api: Client | None = None
    earlier: tuple[Plan, ...] = ()  # the writes of the same batch that will be made before the one being checked
    snapshots: SnapshotCache | None = None  # of the repository's code, which `core.tools.code` reads
    was_deleted: Callable[[str], bool] = lambda _: False  # of our comment with this marker. GitHub keeps no trace
    begun_at: float = field(default_factory=time.monotonic)

    def after(self, earlier: Iterable[Plan]) -> "Context":
        return replace(self, earlier=tuple(earlier))

    @property
    def pusher(self) -> Client:
        """For a write's own checks: it sees merge settings and draft releases. In a read tool it is only `api`."""
        return self.push_api or self.api

    def for_read_tool(self) -> "Context":
        """What a read tool returns goes to a model, so it gets no token that could write."""
        return replace(self, push_api=None)

    @property
    def repository(self) -> Repository:
        return self.request.repository

    def number(self, given: int | None) -> int:
        """The issue or pull request that a call means."""
        if given is not None:
            return given
        if self.request.thread is None or self.request.thread.kind == "discussion":
            raise Problem("VALIDATION_FAILED", "No issue or pull request was named.", "Give its number.")
        return self.request.thread.number

    def is_own(self, number: int) -> bool:
        """Whether this is the issue or pull request that the request stands in."""
        thread = self.request.thread
        return thread is not None and thread.kind != "discussion" and thread.number == number

    def opened_by_requester(self, thread: dict[str, Any]) -> bool:
        """Whatever their role, a thread's author can edit it by hand."""
        return bool((thread["user"] or {}).get("login", "").lower() == self.request.sender.lower())

    def existing(self, given: int | None) -> int:
        """Like `number`, and checked to exist. The request's own thread costs no call."""
        number = self.number(given)
        if not self.is_own(number):
            self.seen_issue(number)
        return number

    def issue(self, given: int | None) -> Any:
        """The issue or pull request that a call means, as the issues API has it."""
        number = self.number(given)
        if (found := self.api.find("issues/{}", number)) is None:
            raise Problem("NOT_FOUND", f"There is no issue or pull request #{number} here.", "Check the number.")
        return found

    def once(self, read: Callable[..., T], *arguments: Hashable) -> T:
        """`read(context, *arguments)`, called once for a proposal or a click. For `plan` and `grounds`."""
        return self.memo.get((read, arguments), lambda: read(self, *arguments))

    def seen_issue(self, given: int | None) -> Any:
        """Like `issue`, and read once."""
        return self.once(Context.issue, self.number(given))

    def role_of(self, login: str) -> Role:
        """Read once."""
        return self.memo.get((live_role, login.lower()), lambda: live_role(self.api, login))

    def wrote(self, user: dict[str, Any] | None) -> bool:
        """Whether this author or actor is us."""
        return user is not None and user.get("login", "").lower() == self.login.lower()

    def query(self, query: str, **variables: Any) -> Any:
        """Run a GraphQL query that starts at `repository(owner: $owner, name: $name)`, and return that object."""
        owner, _, name = self.repository.name.partition("/")
        return self.api.graphql(query, owner=owner, name=name, **variables)["repository"]

    def note(self, sentence: str) -> None:
        if sentence not in self.findings.notes:
            self.findings.notes.append(sentence)

    @property
    def people(self) -> set[str]:
        """Those whom a post may mention."""
        return mentionable(self.request, self.findings.people, self._is_person)

    @property
    def links(self) -> set[str]:
        """Those outside the repository that a post may hold."""
        return self.findings.links | self.memo.get(trusted_links, lambda: trusted_links(self.request, self.config))

    def _is_person(self, login: str) -> bool:
        return self.memo.get((is_person, login), lambda: is_person(self.api, login))

    def inert_line(self, text: str) -> str:
        """For a title or a commit's message, which are not Markdown, and yet notify and link."""
        if text in self.findings.former_titles:
            return text
        owner = self.repository.name.lower().partition("/")[0]
        url = self.repository.url.lower()
        allowed = {self.repository.name.lower(), *(f"@{person.lower()}" for person in self.people)}

        def defuse(found: re.Match[str]) -> str:
            words = found[0].lower()
            is_package = words[0] == "@" and "/" in words.rstrip("/") and not words.startswith(f"@{owner}/")
            if (
                is_package
                or trimmed_url(found[0]) in self.links
                or words.partition("#")[0] in allowed
                or (f"{words}/".startswith(f"{url}/") and ".." not in words)
            ):
                return found[0]
            return re.sub(r"[@#:]|www", "\\g<0>\u200b", found[0], flags=re.IGNORECASE)

        return _LIVE.sub(defuse, text)

    def inert(self, markdown: str, limit: int = 60_000, is_release_notes: bool = False) -> str:
        people = self.people | self.findings.contributors if is_release_notes else self.people
        return inert(markdown, repo_url=self.repository.url, people=people, links=self.links, limit=limit)
