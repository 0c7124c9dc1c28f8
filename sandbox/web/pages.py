"""The repository page: threads, comments, labels and check runs with working buttons."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from flask import Blueprint, Response, redirect, render_template, request

from sandbox import git
from sandbox.acts import REACTIONS
from sandbox.api.routing import by_id, found, one_of
from sandbox.people import Person
from sandbox.state import CheckRun, Issue, Pull, Reaction, Refusal, Repo
from sandbox.web import markdown

if TYPE_CHECKING:
    from sandbox.hub import Sandbox

PEOPLE = ("maintainer", "stranger")
EMOJI = dict(zip(REACTIONS, ("👍", "👎", "😄", "😕", "❤️", "🎉", "🚀", "👀"), strict=True))
THREAD = "/<owner>/<name>/<any(issues, pull, discussions):section>/<int:number>"

blueprint = Blueprint(
    "pages", __name__, template_folder="templates", static_folder="static", static_url_path="/_static"
)
blueprint.add_app_template_filter(markdown.render, "markdown")


def current_hub() -> "Sandbox":
    hub: Sandbox = request.environ["sandbox.hub"]
    return hub


def viewer() -> Person:
    return current_hub().stranger if request.cookies.get("sandbox_person") == "stranger" else current_hub().maintainer


def find_repo(owner: str, name: str) -> Repo:
    return found(current_hub().find_repo(f"{owner}/{name}"))


def show(template: str, **values: Any) -> Response:
    hub = current_hub()
    with hub.lock:
        page = render_template(template, hub=hub, viewer=viewer().login, people=PEOPLE, **values)
    policy = "default-src 'self'; img-src data:; style-src-attr 'unsafe-inline'; frame-ancestors 'none'"
    return Response(page, headers={"Content-Security-Policy": policy, "Cache-Control": "no-store"})


def back() -> Any:
    return redirect(request.referrer if (request.referrer or "").startswith(request.host_url) else "/", 303)


@blueprint.before_request
def refuse_other_sites() -> None:
    """Another site that is open in the same browser must not speak as the maintainer."""
    if request.method == "POST" and f"{request.origin or request.host_url[:-1]}/" != request.host_url:
        raise Refusal(403, "This form can only be sent from the sandbox's own page.")


@blueprint.app_template_filter("tally")
def tally(reactions: list[Reaction]) -> list[tuple[str, int]]:
    return list(Counter(EMOJI[reaction.content] for reaction in reactions).items())


def checks_of(thread: Issue) -> list[CheckRun]:
    """List the checks that the thread links to and, for a pull request, those of its head."""
    linked = [run for run in thread.repo.check_runs if any(run.html_url in each.body for each in thread.comments)]
    on_head = git.checks(thread.repo, thread.head_sha) if isinstance(thread, Pull) else []
    return list({run.name: run for run in linked + on_head}.values())


@blueprint.get("/")
@blueprint.get("/<owner>/<name>")
def repo_page(owner: str = "", name: str = "") -> Any:
    repo = find_repo(owner, name) if owner else found(next(iter(current_hub().repos), None))
    return (
        redirect(f"/{repo.full_name}/{thread.section}/1")
        if (thread := repo.threads.get(1))
        else show("thread.html", repo=repo)
    )


@blueprint.get(THREAD)
def thread_page(owner: str, name: str, section: str, number: int) -> Response:
    repo = find_repo(owner, name)
    thread = found(repo.threads.get(number))
    reviews = [*(r for r in thread.reviews if r.body), *thread.review_comments] if isinstance(thread, Pull) else []
    timeline = sorted([*thread.comments, *thread.events, *reviews], key=lambda item: item.id)
    return show("thread.html", repo=repo, thread=thread, timeline=timeline, checks=checks_of(thread))


@blueprint.post(THREAD)
def post_comment(owner: str, name: str, section: str, number: int) -> Any:
    viewer().comment(found(find_repo(owner, name).threads.get(number)), request.form["body"])
    return back()


@blueprint.route("/<owner>/<name>/runs/<int:number>", methods=["GET", "POST"])
def check_page(owner: str, name: str, number: int) -> Any:
    repo = find_repo(owner, name)
    check = by_id(repo.check_runs + repo.ci_checks, number)
    if request.method == "GET":
        return show("thread.html", repo=repo, checks=[check])
    if not repo.allows(viewer().login, "write"):
        raise Refusal(403, "Only people with write access can press a check run's buttons.")
    viewer().click(check, request.form["identifier"])
    return back()


@blueprint.post("/_person")
def switch_person() -> Any:
    response = back()
    response.set_cookie("sandbox_person", one_of("person", request.form["person"], PEOPLE), samesite="Lax")
    return response


@blueprint.get("/_version")
def version() -> str:
    return str(current_hub().version)
