"""What a visitor can do on the pages: comment, open an issue, press a check run's button, and change sides."""

from typing import Any

from flask import Blueprint, redirect, request

from sandbox.api.routing import by_id, one_of
from sandbox.state import Refusal
from sandbox.web.pages import CHECK, NEW_ISSUE, PEOPLE, THREAD, current_hub, find_repo, find_thread

blueprint = Blueprint("forms", __name__)


@blueprint.before_request
def refuse_other_sites() -> None:
    """Another site that is open in the same browser must not speak as the maintainer."""
    if f"{request.origin or request.host_url[:-1]}/" != request.host_url:
        raise Refusal(403, "This form can only be sent from the sandbox's own page.")


def back() -> Any:
    return redirect(request.referrer if (request.referrer or "").startswith(request.host_url) else "/", 303)


def typed(field: str) -> str:
    return request.form.get(field, "").replace("\r\n", "\n")


@blueprint.post(THREAD)
def post_comment(owner: str, name: str, section: str, number: int) -> Any:
    thread = find_thread(owner, name, number)
    visitor = current_hub().visitor
    if not typed("body").strip():
        raise Refusal(422, "Write a comment first.")
    if thread.locked and not thread.repo.allows(visitor.login, "write"):
        raise Refusal(403, "This conversation is locked, so only people with write access can comment.")
    comment = visitor.comment(thread, typed("body"))
    return redirect(f"{request.path}#issuecomment-{comment.id}", 303)


@blueprint.post(NEW_ISSUE)
def open_issue(owner: str, name: str) -> Any:
    if not typed("title").strip():
        raise Refusal(422, "Give the issue a title.")
    issue = current_hub().visitor.open_issue(find_repo(owner, name), typed("title").strip(), typed("body"))
    return redirect(f"/{issue.repo.full_name}/issues/{issue.number}", 303)


@blueprint.post(CHECK)
def press_button(owner: str, name: str, number: int) -> Any:
    repo = find_repo(owner, name)
    check = by_id(repo.check_runs, number)
    visitor = current_hub().visitor
    if not repo.allows(visitor.login, "write"):
        raise Refusal(403, "Only people with write access can press a check run's buttons.")
    if typed("identifier") not in check.buttons:
        raise Refusal(409, f"That button is gone. The check run now says: {check.title or check.conclusion}.")
    visitor.click(check, typed("identifier"))
    return back()


@blueprint.post("/_person")
def switch_person() -> Any:
    hub = current_hub()
    with hub.changing():
        hub.visitor = hub.person(one_of("person", typed("person"), PEOPLE))
    return back()
