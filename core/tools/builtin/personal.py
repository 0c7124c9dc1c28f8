"""What belongs to a person rather than a repository. No App's token reaches it, so only the terminal offers it."""

import json
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from core.domain.roles import Role
from core.text.outbound import code
from core.tools.arguments import Page, invalid, refused
from core.tools.builtin.comments import Body
from core.tools.builtin.search import Query
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Read, Step, Title, Write
from core.tools.evidence import created, marked
from core.tools.file_changes import Content
from core.tools.grounds import unedited
from core.tools.shape import WHOLE, listing, pick
from core.tools.show import block, fields, names
from core.tools.threads import COMMENT

Key = Annotated[str, Field(pattern=r"^[0-9a-zA-Z]{1,64}$", coerce_numbers_to_str=True)]
GIST = "id description public updated_at"


class _Read(Read):
    personal: ClassVar[bool] = True
    private: ClassVar[bool] = True


class _Write(Write):
    personal: ClassVar[bool] = True
    role = Role.NONE
    repeatable = True


def _gist(gist: dict[str, Any]) -> dict[str, Any]:
    return pick(gist, GIST) | {"files": list(gist["files"])}


class SearchRepositories(_Read):
    """Search GitHub for public repositories."""

    private = False
    query: Query
    page: Page = 1

    def read(self, context: Context) -> Any:
        def line(found: dict[str, Any]) -> Any:
            return None if found["private"] else pick(found, "full_name description language stargazers_count")

        return listing(context, line, "/search/repositories", under="items", page=self.page, q=self.query)


class ListNotifications(_Read):
    """List your unread notifications from this repository."""

    page: Page = 1

    def read(self, context: Context) -> Any:
        def line(found: dict[str, Any]) -> Any:
            kind = found["subject"]["type"]
            number = (found["subject"]["url"] or "").rpartition("/")[2]
            thread = {"number": int(number)} if kind in ("Issue", "PullRequest") and number.isdigit() else {}
            return pick(found, "id reason updated_at type=subject.type title=subject.title") | thread

        return listing(context, line, "notifications", page=self.page)


class MarkNotificationRead(_Write):
    """Mark a notification as read."""

    routine = True
    risk = 0
    id: Key

    def plan(self, context: Context) -> Plan:
        found = context.api.get("/notifications/threads/{}", self.id)
        if found["repository"]["id"] != context.repository.id:
            raise refused("That notification is from another repository.", "Ask again with that repository.")
        return self.planned(f"Mark notification {self.id} as read", preview=fields(about=found["subject"]["title"]))

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("PATCH", "/notifications/threads/{}", self.id)
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if context.api.get("/notifications/threads/{}", self.id)["unread"] else Outcome()


class ListGists(_Read):
    """List your gists."""

    page: Page = 1

    def read(self, context: Context) -> Any:
        return listing(context, _gist, "/gists", page=self.page)


class GetGist(_Read):
    """Get a gist's files."""

    id: Key

    def read(self, context: Context) -> Any:
        gist = context.api.get("/gists/{}", self.id)
        files = [pick(file, "name=filename truncated content", WHOLE) for file in gist["files"].values()]
        return pick(gist, GIST) | {"files": files}


class ListGistComments(_Read):
    """List a gist's comments."""

    id: Key
    page: Page = 1

    def read(self, context: Context) -> Any:
        return listing(context, COMMENT, "/gists/{}/comments", self.id, page=self.page)


class GistFile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    name: Annotated[str, Field(pattern=r"^[^/]+$", max_length=255)]
    content: Annotated[Content, Field(pattern=r"\S")]  # GitHub takes an empty file to mean "delete it"


class _GistContent(_Write):
    description: Title | None = None
    files: Annotated[list[GistFile], Field(min_length=1, max_length=20)]

    @property
    def shown(self) -> str:
        files = (f"{names([file.name])}\n\n{block(file.content, '')}" for file in self.files)
        return "\n\n".join([fields(description=self.description), *files]).strip()

    @property
    def sent(self) -> dict[str, Any]:
        return {"description": self.description, "files": {file.name: {"content": file.content} for file in self.files}}

    def found_in(self, gist: dict[str, Any]) -> Outcome | None:
        same = all(gist["files"].get(file.name, {}).get("content") == file.content for file in self.files)
        return created(gist) if same and self.description in (None, gist["description"]) else None


class CreateGist(_GistContent):
    """Create a gist."""

    public: bool = False

    def plan(self, context: Context) -> Plan:
        return self.planned(f"Create a {'public' if self.public else 'secret'} gist", preview=self.shown)

    def execute(self, context: Context, step: Step) -> Outcome:
        return created(context.api.send("POST", "/gists", public=self.public, **self.sent))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        for listed in context.api.every("/gists", since=step.since):
            if listed["created_at"] >= step.since:
                gist = context.api.get("/gists/{}", listed["id"])  # the list leaves out the files' content
                if outcome := self.found_in(gist):
                    return outcome
        return None


def _own_gist(context: Context, key: str) -> Any:
    gist = context.api.get("/gists/{}", key)
    if not context.wrote(gist.get("owner")):
        raise invalid("That gist is someone else's.", "Take an id from list_gists.")
    return gist


def _gist_grounds(context: Context, key: str) -> list[Ground]:
    gist = context.once(_own_gist, key)
    contents = {name: [file.get("size"), file.get("content")] for name, file in gist["files"].items()}
    return [unedited("gist", json.dumps([gist["description"], contents], sort_keys=True), "the gist")]


class UpdateGist(_GistContent):
    """Write whole files to a gist."""

    id: Key

    def plan(self, context: Context) -> Plan:
        context.once(_own_gist, self.id)
        return self.planned(f"Write to the gist {self.id}", preview=self.shown)

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        return _gist_grounds(context, self.id)

    def execute(self, context: Context, step: Step) -> Outcome:
        return created(context.api.send("PATCH", "/gists/{}", self.id, **self.sent))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return self.found_in(context.api.get("/gists/{}", self.id))


class DeleteGist(_Write):
    """Delete a gist."""

    id: Key

    def plan(self, context: Context) -> Plan:
        files = context.once(_own_gist, self.id)["files"]
        return self.planned(f"Delete the gist {self.id}", preview=f"Files: {names(files)}")

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        return _gist_grounds(context, self.id)

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send("DELETE", "/gists/{}", self.id)
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return None if context.api.find("/gists/{}", self.id) else Outcome()


class CreateGistComment(_Write):
    """Comment on a gist."""

    routine = True
    risk = 1
    id: Key
    body: Body

    def plan(self, context: Context) -> Plan:
        context.api.get("/gists/{}", self.id)
        risk = {}
        if context.repository.private:
            risk = {"risk": 2, "why_risky": "The gist's readers may not see this private repository."}
        elif self.id.lower() not in context.request.text.lower():
            risk = {"risk": 2, "why_risky": "The request does not name this gist."}
        return self.planned(f"Comment on the gist {self.id}", preview=block(self.body), **risk)

    def execute(self, context: Context, step: Step) -> Outcome:
        return created(context.api.send("POST", "/gists/{}/comments", self.id, body=step.mark(self.body)))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        return marked(context, step, context.api.every("/gists/{}/comments", self.id))


class ForkRepository(_Write):
    """Fork this repository to your account."""

    def plan(self, context: Context) -> Plan:
        return self.planned(f"Fork {code(context.repository.name)} to {code(context.login)}")

    def execute(self, context: Context, step: Step) -> Outcome:
        return created(context.api.send("POST", "forks"))  # a second try gives the same fork

    def landed(self, context: Context, step: Step) -> Outcome | None:
        for fork in context.api.get("forks", sort="newest"):
            if context.wrote(fork["owner"]):
                return created(fork)
        return None


class CreateRepository(_Write):
    """Create a repository in your account."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,100}$")]
    description: Title | None = None
    public: bool = False

    def existing(self, context: Context) -> Any:
        return context.api.find("/repos/{}/{}", context.login, self.name)

    def plan(self, context: Context) -> Plan:
        if self.existing(context):
            raise invalid(f"You already have a repository {code(self.name)}.", "Choose another name.")
        title = f"Create the {'public' if self.public else 'private'} repository {code(f'{context.login}/{self.name}')}"
        return self.planned(title, preview=fields(description=self.description))

    def execute(self, context: Context, step: Step) -> Outcome:
        details = {"name": self.name, "description": self.description, "private": not self.public}
        return created(context.api.send("POST", "/user/repos", **details))

    def landed(self, context: Context, step: Step) -> Outcome | None:
        found = self.existing(context)
        return created(found) if found and found["created_at"] >= step.since else None
