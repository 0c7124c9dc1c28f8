"""Kinds of argument that several tools take, and the errors for bad ones."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from core.errors import Problem

MOST_LOGINS = 10  # in one call

# What `git check-ref-format` rejects, and what is unsafe to show.
_BAD_REF = re.compile(r"[\s~^:?*\[\\]|\.\.|@\{|//|^[-/.]|/\.|[/.]$|\.lock(/|$)|^@?$")

# A person, an app such as `dependabot[bot]`, or a team such as `org/team`.
_LOGIN = re.compile(r"[A-Za-z0-9][\w-]{0,60}(\[bot\]|/[\w.-]{1,100})?", re.ASCII)


def invalid(cause: str, fix: str) -> Problem:
    return Problem("VALIDATION_FAILED", cause, fix)


def refused(cause: str, fix: str) -> Problem:
    """For what no approval can allow."""
    return Problem("REFUSED", cause, fix)


def void(cause: str) -> Problem:
    return Problem("APPROVAL_VOID", cause, "Ask again for a fresh proposal.")


def _ref(name: str) -> str:
    if _BAD_REF.search(name) or not name.isprintable():
        raise ValueError("not a valid name for a branch, tag or commit")
    return name


def _short_ref(prefix: str) -> AfterValidator:
    def shorten(given: str) -> str:
        name = _ref(given.strip().removeprefix(prefix))
        if name.upper() == "HEAD" or name.lower().startswith(("refs/", "heads/", "tags/")):
            raise ValueError("give the short name, such as main or v1.0")
        return name

    return AfterValidator(shorten)


def is_login(name: str) -> bool:
    return bool(_LOGIN.fullmatch(name))


def _login(given: str) -> str:
    name = given.strip().removeprefix("@")
    if not is_login(name):
        raise ValueError("not a GitHub login")
    return name


Id = Annotated[int, Field(gt=0, lt=2**63)]
Page = Annotated[int, Field(ge=1, le=1000)]
Ref = Annotated[str, Field(max_length=255), AfterValidator(lambda name: _ref(name.strip()))]
Branch = Annotated[str, Field(max_length=255), _short_ref("refs/heads/")]
Tag = Annotated[str, Field(max_length=255), _short_ref("refs/tags/")]
Name = Annotated[str, Field(min_length=1, max_length=255)]
Logins = Annotated[list[Annotated[str, AfterValidator(_login)]], Field(min_length=1, max_length=MOST_LOGINS)]
State = Literal["open", "closed", "all"]
