"""The pages of a repository, its threads and its check runs."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from flask import Blueprint, Response, render_template, request

from sandbox import git
from sandbox.acts import REACTIONS
from sandbox.api.routing import by_id, found
from sandbox.state import CheckRun, Comment, Event, Issue, Pull, Reaction, Repo, Review
from sandbox.web import markdown

if TYPE_CHECKING:
    from sandbox.hub import Sandbox

PEOPLE = ("maintainer", "stranger")
EMOJI = dict(zip(REACTIONS, ("👍", "👎", "😄", "😕", "❤️", "🎉", "🚀", "👀"), strict=True))
THREAD = "/<owner>/<name>/<any(issues, pull, discussions):section>/<int:number>"
CHECK = "/<owner>/<name>/runs/<int:number>"
NEW_ISSUE = "/<owner>/<name>/issues/new"
LINES_ABOVE = 2  # shown with the line that a review comment is about

blueprint = Blueprint(
    "pages", __name__, template_folder="templates", static_folder="static", static_url_path="/_static"
)
blueprint.add_app_template_filter(markdown.render, "markdown")
blueprint.add_app_template_filter(markdown.colour_diff, "colour_diff")


def current_hub() -> "Sandbox":
    hub: Sandbox = request.environ["sandbox.hub"]
    return hub


def find_repo(owner: str, name: str) -> Repo:
    return found(current_hub().find_repo(f"{owner}/{name}"))


def find_thread(owner: str, name: str, number: int) -> Issue:
    return found(find_repo(owner, name).threads.get(number))


def show(template: str, **values: Any) -> Response:
    hub = current_hub()
    with hub.lock:
        page = render_template(template, hub=hub, viewer=hub.visitor.login, people=PEOPLE, **values)
    policy = "default-src 'self'; img-src data:; style-src-attr 'unsafe-inline'; frame-ancestors 'none'"
    return Response(page, headers={"Content-Security-Policy": policy, "Cache-Control": "no-store"})


@blueprint.app_template_filter("tally")
def tally(reactions: list[Reaction]) -> list[tuple[str, int]]:
    return list(Counter(EMOJI[reaction.content] for reaction in reactions).items())


@blueprint.app_template_filter("commented_lines")
def commented_lines(comment: Comment) -> str:
    commit = comment.thread.repo.commits.get(comment.commit)
    if not (commit and comment.path and comment.line) or comment.side == "LEFT":
        return ""
    lines = commit.files.get(comment.path, b"").decode(errors="replace").splitlines()
    first = (comment.start_line or comment.line) - LINES_ABOVE
    return "\n".join(lines[max(first - 1, 0) : comment.line])


def checks_of(thread: Issue) -> list[CheckRun]:
    """List the checks that the thread links to and, for a pull request, those of its head. Those with buttons lead."""
    linked = [run for run in thread.repo.check_runs if any(run.html_url in each.body for each in thread.comments)]
    on_head = git.checks(thread.repo, thread.head_sha) if isinstance(thread, Pull) else []
    latest = {run.name: run for run in linked + on_head}
    return sorted(latest.values(), key=lambda run: not run.actions)


def timeline_of(thread: Issue) -> list[Comment | Event | Review]:
    items: list[Comment | Event | Review] = [*thread.comments, *thread.events]
    if isinstance(thread, Pull):
        items += [review for review in thread.reviews if review.body]
        items += thread.review_comments
    return sorted(items, key=place_in_timeline)


def place_in_timeline(item: Comment | Event | Review) -> tuple[int, bool]:
    """A review's comments follow it."""
    if isinstance(item, Comment) and item.review_id:
        return item.review_id, True
    return item.id, False


def merge_event(thread: Issue) -> Event | None:
    """Only the last closing of a merged pull request was its merge."""
    if not (isinstance(thread, Pull) and thread.merged):
        return None
    return next((event for event in reversed(thread.events) if event.event == "closed"), None)


@blueprint.get("/")
@blueprint.get("/<owner>/<name>")
def repo_page(owner: str = "", name: str = "") -> Response:
    repo = find_repo(owner, name) if owner else found(next(iter(current_hub().repos), None))
    return show("repo.html", repo=repo)


@blueprint.get(THREAD)
def thread_page(owner: str, name: str, section: str, number: int) -> Response:
    thread = find_thread(owner, name, number)
    with current_hub().lock:  # The parts and the page's version must be of one moment.
        return show(
            "thread.html",
            repo=thread.repo,
            thread=thread,
            timeline=timeline_of(thread),
            merge_event=merge_event(thread),
            changes=git.pull_changes(thread) if isinstance(thread, Pull) else [],
            checks=checks_of(thread),
        )


@blueprint.get(NEW_ISSUE)
def new_issue_page(owner: str, name: str) -> Response:
    return show("new_issue.html", repo=find_repo(owner, name))


@blueprint.get(CHECK)
def check_page(owner: str, name: str, number: int) -> Response:
    repo = find_repo(owner, name)
    check = by_id(repo.check_runs + repo.ci_checks, number)
    with current_hub().lock:
        thread = next((each for each in repo.threads.values() if check in checks_of(each)), None)
        changes = git.pull_changes(thread) if isinstance(thread, Pull) else []
        return show("checks.html", repo=repo, heading="Check run", checks=[check], about=thread, changes=changes)


@blueprint.get("/<owner>/<name>/actions/runs/<int:number>")
@blueprint.get("/<owner>/<name>/actions/runs/<int:number>/job/<int:job>")
def workflow_run_page(owner: str, name: str, number: int, job: int | None = None) -> Response:
    run = by_id(find_repo(owner, name).runs, number)
    jobs = [by_id(run.repo.ci_checks, job)] if job else run.jobs
    return show("checks.html", repo=run.repo, heading=run.workflow.name, checks=jobs, about=run.pull)


@blueprint.get("/<login>")
def person_page(login: str) -> Response:
    person = found(current_hub().people.get(login.lower()))
    return show("message.html", message=f"{person.login} is one of the sandbox's made-up people.")


@blueprint.get("/_version")
def version() -> str:
    return str(current_hub().version)
