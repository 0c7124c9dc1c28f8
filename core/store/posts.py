"""The journal of replies and check runs. A row with no result is a post that may or may not have been made."""

import json
import secrets
import time
from dataclasses import dataclass
from typing import Any

from core.domain.request import Request
from core.store.database import Tx


@dataclass(frozen=True)
class Post:
    marker: str
    sent_at: float
    result: dict[str, Any] | None  # empty: GitHub refused it for good


def of_run(tx: Tx, run_id: int) -> dict[str, Post]:
    rows = tx.all("SELECT name, marker, sent_at, result FROM posts WHERE run_id = :id", id=run_id)
    return {row.name: Post(row.marker, row.sent_at, json.loads(row.result or "null")) for row in rows}


def begin(tx: Tx, run_id: int, name: str, earlier: Post | None) -> Post | None:
    """None if another job got there first."""
    post = Post(earlier.marker if earlier else secrets.token_hex(8), time.time(), None)
    changed = tx.run(
        """INSERT INTO posts (run_id, name, marker, sent_at) VALUES (:run, :name, :marker, :now)
        ON CONFLICT (run_id, name) DO UPDATE SET sent_at = :now WHERE posts.sent_at = :seen AND posts.result IS NULL""",
        run=run_id,
        name=name,
        marker=post.marker,
        now=post.sent_at,
        seen=earlier.sent_at if earlier else -1.0,
    )
    return post if changed else None


def end(tx: Tx, run_id: int, name: str, result: dict[str, Any]) -> None:
    sql = "UPDATE posts SET result = :result WHERE run_id = :run AND name = :name"
    tx.run(sql, run=run_id, name=name, result=json.dumps(result))


def forget(tx: Tx, run_id: int, name: str, attempt: Post) -> None:
    """It is certain that this attempt made no post. Another job's later attempt stays."""
    sql = "DELETE FROM posts WHERE run_id = :run AND name = :name AND sent_at = :at AND result IS NULL"
    tx.run(sql, run=run_id, name=name, at=attempt.sent_at)


def in_thread(tx: Tx, request: Request, since: float) -> int:
    """How many posts were made lately in the request's thread."""
    return int(
        tx.value(
            """SELECT count(*) FROM posts WHERE sent_at > :since AND run_id IN
            (SELECT id FROM runs WHERE repository_id = :repository AND number = :number ORDER BY id DESC LIMIT 200)""",
            since=since,
            repository=request.repository.id,
            number=request.number,
        )
    )


def latest_run(tx: Tx, repository_id: int, number: int | None, name: str, since: float = 0) -> int | None:
    """The last run in a thread that began a post of this name."""
    run_id: int | None = tx.value(
        """SELECT max(runs.id) FROM runs JOIN posts ON posts.run_id = runs.id
        WHERE repository_id = :repository AND number = :number AND name = :name AND sent_at > :since""",
        repository=repository_id,
        number=number,
        name=name,
        since=since,
    )
    return run_id
