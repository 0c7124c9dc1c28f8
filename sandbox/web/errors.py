"""An error is a page for a browser, and GitHub's JSON for everyone else."""

from typing import Any

from flask import request
from werkzeug.exceptions import HTTPException

from sandbox.state import Refusal
from sandbox.web.pages import show

NO_SUCH_PAGE = "The sandbox has no such page."


def refused(error: Refusal) -> Any:
    if not is_from_a_browser():
        return error.body, error.status
    details = [each["message"] if isinstance(each, dict) else each for each in error.body.get("errors", [])]
    message = " ".join(details) or error.body["message"]
    return show("message.html", message=NO_SUCH_PAGE if error.status == 404 else message), error.status


def failed(error: HTTPException) -> Any:
    if not is_from_a_browser():
        return {"message": error.name}, error.code
    return show("message.html", message=NO_SUCH_PAGE if error.code == 404 else error.description), error.code


def is_from_a_browser() -> bool:
    return "text/html" in request.accept_mimetypes.values()
