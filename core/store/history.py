"""The issues of each repository that learns, and who last touched each of their labels."""

import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from core.domain.request import Repository
from core.store.database import Tx

Actor = Literal["maintainer", "app", "other"]


class Progress(BaseModel):
    """How far the reading of a repository has come. A round reads what changed since the one before."""

    born: float  # when this history was started, which tells it from an earlier one that was deleted
    began: float
    since: float = 0
    pages: dict[str, dict[str, str]]  # for each list that is not read to its end, the query of its next page
    read: int = 0
    seconds: float = 0
    horizon: float = 0  # who labelled is not known before this time


class State(NamedTuple):
    progress: Progress
    version: int  # grows with each change, so that a process can fetch just what it has not seen
    lessons: int  # grows with each change that may matter to the labeller


class Issue(NamedTuple):
    number: int
    created_at: float
    updated_at: float
    state: str
    labels: str  # each name has a line end before and after it, so more than two characters means a label
    title: str
    body: str
    packed: bytes  # for the index; empty once the issue is gone


class Labelling(NamedTuple):
    number: int
    label: str
    actor: Actor
    at: float


def state(tx: Tx, repository_id: int) -> State | None:
    row = tx.one("SELECT progress, version, lessons FROM histories WHERE repository_id = :id", id=repository_id)
    return State(Progress.model_validate_json(row.progress), row.version, row.lessons) if row else None


def begin(tx: Tx, repository: Repository, progress: Progress) -> None:
    tx.run(
        """INSERT INTO histories (repository_id, installation, version, lessons, progress)
        VALUES (:id, :installation, 0, 0, :progress) ON CONFLICT (repository_id) DO NOTHING""",
        id=repository.id,
        installation=repository.installation,
        progress=progress.model_dump_json(),
    )


def move_on(tx: Tx, repository_id: int, before: Progress, after: Progress) -> None:
    """Record the progress, unless another process has moved it on meanwhile."""
    sql = "UPDATE histories SET progress = :after WHERE repository_id = :id AND progress = :before"
    tx.run(sql, id=repository_id, before=before.model_dump_json(), after=after.model_dump_json())


def save(tx: Tx, repository_id: int, issues: Sequence[Issue], labellings: Sequence[Labelling]) -> None:
    """Older news never replaces newer."""
    with_labels = [issue for issue in issues if issue.labels.strip()]
    version = _change(tx, repository_id, lessons=len(labellings) + len(with_labels))
    if version is None:
        return
    tx.many(
        """INSERT INTO issues (repository_id, number, version, created_at, updated_at, state, labels, title, body,
        packed) VALUES (:id, :number, :version, :created_at, :updated_at, :state, :labels, :title, :body, :packed)
        ON CONFLICT (repository_id, number) DO UPDATE SET version = :version, updated_at = :updated_at, state = :state,
        labels = :labels, title = :title, body = :body, packed = :packed WHERE issues.updated_at <= :updated_at""",
        [{**issue._asdict(), "id": repository_id, "version": version} for issue in issues],
    )
    tx.many(
        """INSERT INTO labellings (repository_id, number, label, actor, at) VALUES (:id, :number, :label, :actor, :at)
        ON CONFLICT (repository_id, number, label) DO UPDATE SET actor = :actor, at = :at WHERE labellings.at <= :at""",
        [{**labelling._asdict(), "id": repository_id} for labelling in labellings],
    )


def rename_label(tx: Tx, repository_id: int, old: str, new: str) -> None:
    _change(tx, repository_id, lessons=0)
    sql = "UPDATE issues SET labels = replace(labels, :old, :new) WHERE repository_id = :id AND length(labels) > 2"
    tx.run(sql, id=repository_id, old=f"\n{old}\n", new=f"\n{new}\n")
    tx.run(
        """UPDATE labellings SET label = :new WHERE repository_id = :id AND label = :old
        AND number NOT IN (SELECT number FROM labellings WHERE repository_id = :id AND label = :new)""",
        id=repository_id,
        old=old,
        new=new,
    )


def _change(tx: Tx, repository_id: int, lessons: int) -> int | None:
    """The new version. It locks the row, so versions are committed in order."""
    version: int | None = tx.value(
        """UPDATE histories SET version = version + 1, lessons = lessons + :n
        WHERE repository_id = :id RETURNING version""",
        id=repository_id,
        n=lessons,
    )
    return version


def issue(tx: Tx, repository_id: int, number: int) -> Issue | None:
    sql = f"SELECT {', '.join(Issue._fields)} FROM issues WHERE repository_id = :id AND number = :number"
    row = tx.one(sql, id=repository_id, number=number)
    return Issue(*row) if row else None


def changed(tx: Tx, repository_id: int, after: int, until: int) -> list[Any]:
    sql = "SELECT number, packed FROM issues WHERE repository_id = :id AND version > :after AND version <= :until"
    return tx.all(sql, id=repository_id, after=after, until=until)


def labelled(tx: Tx, repository_id: int, since: float, most: int) -> list[tuple[Issue, dict[str, Actor]]]:
    """The newest labelled issues, oldest first, each with who last added or removed which label."""
    rows = tx.all(
        f"""SELECT {", ".join(Issue._fields)} FROM issues
        WHERE repository_id = :id AND length(labels) > 2 AND created_at >= :since ORDER BY number DESC LIMIT :most""",
        id=repository_id,
        since=since,
        most=most,
    )
    actors: dict[int, dict[str, Actor]] = {row.number: {} for row in rows}
    sql = "SELECT number, label, actor FROM labellings WHERE repository_id = :id AND number >= :first"
    for number, label, actor in tx.all(sql, id=repository_id, first=min(actors, default=0)):
        if number in actors:
            actors[number][label] = actor
    return [(Issue(*row), actors[row.number]) for row in reversed(rows)]


def dictated(tx: Tx, repository_id: int, login: str) -> set[tuple[int, str]]:
    """The labels that the app added because a person named them, each with its issue. Only the latest runs count."""
    rows = tx.all(
        """SELECT document FROM runs r JOIN actions a ON a.run_id = r.id
        WHERE r.id IN (SELECT id FROM runs WHERE repository_id = :id ORDER BY id DESC LIMIT 20000)
        AND r.kind = 'command' AND sender != :login AND tool = 'add_labels' AND a.state = 'done'
        AND commands NOT LIKE '%triage%'""",
        id=repository_id,
        login=login.lower(),
    )
    calls = (json.loads(row.document)["plan"]["arguments"] for row in rows)
    return {(call["number"], label) for call in calls for label in call["labels"]}
