"""Whom a post may mention. A bot would take the app's words with the app's rights, so only a writer may address one."""

import re
from collections.abc import Callable, Iterable

from core.domain.request import Request
from core.domain.roles import Role
from core.errors import Problem
from core.github.client import Client
from core.text.bots import bare_orders, is_named_like_a_bot, orders_to_bots
from core.text.references import named_people

MOST_LOOKED_UP = 20  # logins in one request. Further ones are not notified.
_QUOTED = re.compile(r'["“]([^"“”]*)["”]')


def mentionable(request: Request, commenters: Iterable[str], check: Callable[[str], bool]) -> set[str]:
    """The sender, the people who take part in the thread, and those that the request names, in lower case.

    `check` says whether a login is a person's. It is asked only for a requester without write access.
    """
    taking_part = [*commenters, *(request.thread.people if request.thread else ())]
    people = {login.lower() for login in taking_part if not is_named_like_a_bot(login)}
    named = named_people(request.text)
    # A writer committed an automation's words, and the terminal writes with the person's own token.
    if request.role >= Role.WRITE or request.is_automation or request.source.kind == "terminal":
        people.update(named, orders_to_bots(request.text).values())
        # An order in bare words is passed on like a mention, if the request dictates it in quotation marks.
        for quoted in _QUOTED.findall(request.text):
            people.update(bare_orders(quoted).values())
    else:
        for login in sorted(named)[:MOST_LOOKED_UP]:
            if check(login):
                people.add(login)
            else:
                people.discard(login)
    for sentence in request.shortcuts:  # a writer committed these too
        people.update(named_people(sentence), orders_to_bots(sentence).values())
    return people | {request.sender.lower()}


def is_person(api: Client, login: str) -> bool:
    """An App is addressed without its `[bot]`, and its maker often owns an account of that name as well."""
    if is_named_like_a_bot(login):
        return False
    try:
        account = api.find("/users/{}", login)
        return account is not None and account["type"] == "User" and api.find("/users/{}", f"{login}[bot]") is None
    except Problem:
        return False
