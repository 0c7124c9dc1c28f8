"""Issues, and what pull requests share with them: comments, events, labels, assignees and reactions."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any, TypeVar

from sandbox.api.routing import THREADS, Api, by_id, found, one_of, repo_route
from sandbox.state import Comment, Discussion, Issue, Refusal, invalid

T = TypeVar("T", bound=Issue)


def listed(api: Api, threads: Iterable[T], direction: str = "desc") -> list[T]:
    """Apply the state, sort and direction parameters."""
    state = one_of("state", api.query.get("state", "open"), ("open", "closed", "all"))
    sort = api.query.get("sort")
    return sorted(
        (thread for thread in threads if state in ("all", thread.state)),
        key=lambda t: len(t.comments) if sort == "comments" else t.updated_at if sort == "updated" else t.created_at,
        reverse=api.query.get("direction", direction) == "desc",
    )


@repo_route("GET /issues", "issues")
def list_issues(api: Api) -> Any:
    labels, since = {name.strip().lower() for name in api.query.get("labels", "").split(",") if name}, api.since()
    threads = [
        thread
        for thread in api.repo.threads.values()
        if not isinstance(thread, Discussion)
        and thread.updated_at >= since
        and labels <= {name.lower() for name in thread.labels}
        and api.query.get("creator") in (None, thread.author)
        and api.query.get("assignee") in (None, *(["*", *thread.assignees] if thread.assignees else ["none"]))
    ]
    return api.page(listed(api, threads), api.shapes.issue)


@repo_route("POST /issues", "issues", "read")
def create_issue(api: Api) -> Any:
    issue = api.actor.open_issue(api.repo, api.body["title"], api.body.get("body") or "", api.body.get("labels", []))
    api.actor.assign(issue, *api.body.get("assignees", []))
    return api.shapes.issue(issue), 201


@repo_route("GET /issues/<int:number>", THREADS)
def get_issue(api: Api, number: int) -> Any:
    return api.shapes.issue(api.thread(number))


def update_thread(api: Api, thread: Issue) -> None:
    body, actor = api.body, api.actor
    state = one_of("state", body.get("state"), (None, "open", "closed"))
    reason = one_of(
        "state_reason", body.get("state_reason"), (None, "completed", "not_planned", "duplicate", "reopened")
    )
    original = one_of("duplicate_issue_id", body.get("duplicate_issue_id"), (None, *(t.id for t in api.repo.issues)))
    milestone = one_of("milestone", body.get("milestone"), (None, *range(1, len(api.repo.milestones) + 1)))
    actor.edit(thread, body.get("title"), body.get("body"), body.get("base"))
    if "milestone" in body:
        actor.set_milestone(thread, milestone)
    if "type" in body:
        actor.set_type(thread, one_of("type", body["type"], (None, *api.repo.issue_types)))
    if "labels" in body:
        for name in set(thread.labels) - set(body["labels"]):
            actor.unlabel(thread, name)
        actor.label(thread, *body["labels"])
    if "assignees" in body:
        actor.unassign(thread, *set(thread.assignees) - set(body["assignees"]))
        actor.assign(thread, *body["assignees"])
    if state == "open":
        actor.reopen(thread)
    elif state == "closed":
        thread.duplicate_of = by_id(api.repo.issues, original).number if original and reason == "duplicate" else None
        actor.close(thread, reason or "completed")


@repo_route("PATCH /issues/<int:number>", THREADS, "triage")
def update_issue(api: Api, number: int) -> Any:
    update_thread(api, api.thread(number))
    return get_issue(api, number)


def find_comment(api: Api, number: int, on_diff: bool = False) -> Comment:
    comment = api.repo.comments.get(number)
    comment = found(comment if comment and bool(comment.path) == on_diff else None)
    api.thread(comment.thread.number)
    return comment


def page_comments(api: Api, comments: Iterable[Comment]) -> Any:
    since = api.since()
    return api.page([comment for comment in comments if comment.updated_at >= since], api.shapes.comment)


@repo_route("GET /issues/<int:number>/comments", THREADS)
def list_comments(api: Api, number: int) -> Any:
    return page_comments(api, api.thread(number).comments)


@repo_route("POST /issues/<int:number>/comments", THREADS, "read")
def create_comment(api: Api, number: int) -> Any:
    thread = api.thread(number)
    if thread.locked and not api.repo.allows(api.actor.login, "write"):  # an App is no collaborator
        raise Refusal(403, "Unable to create comment because issue is locked.")
    return api.shapes.comment(api.actor.comment(thread, api.body["body"])), 201


@repo_route("GET /issues/comments/<int:number>", THREADS)
def get_comment(api: Api, number: int) -> Any:
    return api.shapes.comment(find_comment(api, number))


@repo_route("PATCH /issues/comments/<int:number>", THREADS)
def update_comment(api: Api, number: int) -> Any:
    api.actor.edit_comment(find_comment(api, number), api.body["body"])
    return get_comment(api, number)


@repo_route("DELETE /issues/comments/<int:number>", THREADS)
def delete_comment(api: Api, number: int) -> None:
    api.actor.delete_comment(find_comment(api, number))


@repo_route("GET /issues/<int:number>/events", THREADS)
def list_events(api: Api, number: int) -> Any:
    return api.page(api.thread(number).events, api.shapes.event)


@repo_route("GET /issues/events", THREADS)
def list_repo_events(api: Api) -> Any:
    events = [event for thread in (*api.repo.issues, *api.repo.pulls) for event in thread.events]
    events.sort(key=lambda event: -event.id)
    return api.page(events, lambda event: api.shapes.event(event) | {"issue": api.shapes.issue(event.thread)})


@repo_route("GET /milestones", THREADS)
def list_milestones(api: Api) -> Any:
    wanted = one_of("state", api.query.get("state", "open"), ("open", "closed", "all"))
    numbers = [
        number
        for number, title in enumerate(api.repo.milestones, 1)
        if wanted in ("all", "closed" if title in api.repo.closed_milestones else "open")
    ]
    return api.page(numbers, partial(api.shapes.milestone, api.repo))


@repo_route("GET /milestones/<int:number>", THREADS)
def get_milestone(api: Api, number: int) -> Any:
    return api.shapes.milestone(api.repo, found(number if 0 < number <= len(api.repo.milestones) else None))


@repo_route("GET /labels", THREADS)
def list_labels(api: Api) -> Any:
    return api.page(list(api.repo.labels.values()), partial(api.shapes.label, api.repo))


def color(api: Api, default: str) -> str:
    if not re.fullmatch("[0-9a-fA-F]{6}", value := str(api.body.get("color", default))):
        raise invalid("color", "color is not six hexadecimal digits")
    return value


@repo_route("POST /labels", THREADS)
def create_label(api: Api) -> Any:
    label = api.actor.create_label(api.repo, api.body["name"], color(api, "ededed"), api.body.get("description"))
    return api.shapes.label(api.repo, label), 201


@repo_route("GET /labels/<name>", THREADS)
def get_label(api: Api, name: str) -> Any:
    return api.shapes.label(api.repo, found(api.repo.find_label(name)))


@repo_route("PATCH /labels/<name>", THREADS)
def update_label(api: Api, name: str) -> Any:
    repo, label = api.repo, found(api.repo.find_label(name))
    before, after = label.name, api.body.get("new_name", label.name)
    if repo.find_label(after) not in (None, label):
        raise invalid("name", "name already exists", "already_exists")
    label.color, label.name = color(api, label.color), after
    label.description = api.body.get("description", label.description)
    repo.labels = {each.name: each for each in repo.labels.values()}
    for thread in repo.threads.values():
        thread.labels = [after if each == before else each for each in thread.labels]
    api.actor.emit(repo, "label", "edited", label=get_label(api, after), changes={"name": {"from": before}})
    return get_label(api, after)


@repo_route("DELETE /labels/<name>", THREADS)
def delete_label(api: Api, name: str) -> None:
    api.actor.delete_label(api.repo, found(api.repo.find_label(name)).name)


@repo_route("GET /issues/<int:number>/labels", THREADS)
def list_issue_labels(api: Api, number: int) -> Any:
    return api.page(api.thread(number).labels, partial(get_label, api))


@repo_route("POST /issues/<int:number>/labels", THREADS, "triage")
def add_labels(api: Api, number: int) -> Any:
    names = api.call.body if isinstance(api.call.body, list) else api.body["labels"]
    api.actor.label(api.thread(number), *(name["name"] if isinstance(name, dict) else name for name in names))
    return get_issue(api, number)["labels"]


@repo_route("DELETE /issues/<int:number>/labels/<name>", THREADS, "triage")
def remove_label(api: Api, number: int, name: str) -> Any:
    thread, label = api.thread(number), api.repo.find_label(name)
    if label is None or label.name not in thread.labels:
        raise Refusal(404, "Label does not exist")
    api.actor.unlabel(thread, label.name)
    return get_issue(api, number)["labels"]


@repo_route("GET /assignees", THREADS)
def list_assignable(api: Api) -> Any:
    return api.page(list(api.repo.roles), api.shapes.user)


@repo_route("GET /assignees/<login>", THREADS)
def check_assignable(api: Api, login: str) -> None:
    found(next((each for each in api.repo.roles if each.lower() == login.lower()), None))


@repo_route("POST /issues/<int:number>/assignees", THREADS, "triage")
def add_assignees(api: Api, number: int) -> Any:
    api.actor.assign(api.thread(number), *api.body["assignees"])
    return get_issue(api, number), 201


@repo_route("DELETE /issues/<int:number>/assignees", THREADS, "triage")
def remove_assignees(api: Api, number: int) -> Any:
    api.actor.unassign(api.thread(number), *api.body["assignees"])
    return get_issue(api, number)


def reaction_routes(path: str, permissions: str) -> None:
    def subject(api: Api, number: int) -> Issue | Comment:
        return find_comment(api, number, path == "pulls/comments") if "comments" in path else api.thread(number)

    @repo_route(f"GET /{path}/<int:number>/reactions", permissions)
    def list_reactions(api: Api, number: int) -> Any:
        reactions = [
            each for each in subject(api, number).reactions if api.query.get("content") in (None, each.content)
        ]
        return api.page(reactions, api.shapes.reaction)

    @repo_route(f"POST /{path}/<int:number>/reactions", permissions, "read")
    def add_reaction(api: Api, number: int) -> Any:
        before = list(subject(api, number).reactions)
        reaction = api.actor.react(subject(api, number), api.body["content"])
        return api.shapes.reaction(reaction), 200 if reaction in before else 201

    @repo_route(f"DELETE /{path}/<int:number>/reactions/<int:reaction>", permissions, "read")
    def delete_reaction(api: Api, number: int, reaction: int) -> None:
        reactions = subject(api, number).reactions
        reactions.remove(by_id((each for each in reactions if each.author == api.actor.login), reaction))


reaction_routes("issues", THREADS)
reaction_routes("issues/comments", THREADS)
reaction_routes("pulls/comments", "pull_requests")
