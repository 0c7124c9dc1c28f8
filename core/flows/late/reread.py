"""Reading a thread again: what was written and changed in it after a request."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from core.github.client import Client
from core.text.timestamps import seconds_of, timestamp
from core.tools.discussions import every_post

# GitHub's times are whole seconds. Within one, ids tell the order.
Moment = tuple[float, int]


@dataclass(frozen=True)
class Post:
    """A person's comment or review."""

    author: str
    body: str


def posts_after(api: Client, kind: str, number: int, moment: Moment) -> Iterator[Post]:
    if kind == "discussion":
        for post in every_post(api, number):
            author = post["author"] or {}
            if author.get("__typename") == "User" and (seconds_of(post["createdAt"]), post["databaseId"]) > moment:
                yield Post(author["login"], post["body"])
        return
    seconds, _ = moment
    since = timestamp(seconds - 1)
    found = list(api.every("issues/{}/comments", number, since=since))
    if kind == "pull":
        found += api.every("pulls/{}/comments", number, since=since)
        found += api.every("pulls/{}/reviews", number)
    for post in found:
        written = post.get("submitted_at") or post.get("created_at")  # a review in draft has neither
        if written and is_person(post["user"]) and (seconds_of(written), post["id"]) > moment:
            yield Post(post["user"]["login"], post["body"] or "")


def events_after(api: Client, number: int, moment: Moment) -> list[dict[str, Any]]:
    events = api.every("issues/{}/events", number)
    return [event for event in events if (seconds_of(event["created_at"]), event["id"]) > moment]


def is_person(user: dict[str, Any] | None) -> bool:
    return user is not None and user.get("type") != "Bot"
