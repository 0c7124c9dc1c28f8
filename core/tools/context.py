"""All that a tool may touch: one repository, on behalf of one request."""

from collections.abc import Callable
from dataclasses import dataclass, field

from core.config.schema import Config
from core.errors import Problem
from core.github.client import Client
from core.request.mention import named_people
from core.request.request import Repository, Request
from core.text.outbound import inert


@dataclass
class Findings:
    """What a run's reads leave behind for its receipt."""

    notes: list[str] = field(default_factory=list)  # sentences for the reply, such as what was not read
    people: list[str] = field(default_factory=list)  # seen taking part in the request's thread
    sealed: bool = False  # it read something non-public, and so can write nothing


@dataclass(frozen=True)
class Context:
    api: Client
    request: Request
    config: Config
    login: str  # whom our own writes appear under
    labels: Callable[[bool], list[str]]  # the repository's; cached, unless called with True
    findings: Findings = field(default_factory=Findings)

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

    def inert(self, markdown: str, limit: int = 60_000) -> str:
        request = self.request
        people = {request.sender, *named_people(request.text), *self.findings.people}
        people.update(request.thread.people if request.thread else ())
        return inert(markdown, repo_url=self.repository.url, people=people, limit=limit)
