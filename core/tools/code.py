"""The repository's code as a run reads it: from a snapshot where there is one, and otherwise through the API."""

import re
import sqlite3
from base64 import b64decode
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from core.parallel import parallel
from core.tools.changed import changed_paths
from core.tools.context import Context
from core.tools.grounds import find_pull
from core.tools.snapshots.archive import NoSnapshot
from core.tools.snapshots.download import download
from core.tools.snapshots.snapshot import Snapshot, decoded

MOST_FETCHED = 50  # changed files that an archive left out
_COMMIT = re.compile(r"[0-9a-f]{40}")
_PULL_HEAD = re.compile(r"(?:refs/)?pull/([0-9]{1,12})/head")


def own_pull(context: Context) -> dict[str, Any] | None:
    """The request's pull request, unless it is merged: its code then lives on in the default branch."""
    thread = context.request.thread
    if thread is None or thread.kind != "pull":
        return None
    pull = context.once(find_pull, thread.number)
    return pull if pull and not pull["merged"] else None


def default_commit(context: Context) -> str:
    return context.once(_head_of_default_branch)


def _head_of_default_branch(context: Context) -> str:
    return str(context.api.get("git/ref/heads/{path}", context.repository.default_branch)["object"]["sha"])


def commit_to_read(context: Context, ref: str | None = None) -> str:
    """Without a ref, the commit that matters: the head of the request's pull request, or of the default branch."""
    if ref is None:
        pull = own_pull(context)
        return str(pull["head"]["sha"]) if pull else default_commit(context)
    if _COMMIT.fullmatch(ref):
        return ref
    if ref == context.repository.default_branch:
        return default_commit(context)
    named = _PULL_HEAD.fullmatch(ref)
    pull = context.once(find_pull, int(named[1])) if named else None
    return str(pull["head"]["sha"]) if pull else context.once(_newest_commit, ref)


def _newest_commit(context: Context, ref: str) -> str:
    return str(context.api.get("commits", sha=ref, per_page=1)[0]["sha"])


@contextmanager
def snapshot_at(context: Context, commit: str, *, fetch: bool = True) -> Iterator[Snapshot]:
    """Raises NoSnapshot. Without `fetch`, only one that is on disk already will do."""
    cache = context.snapshots
    if cache is None:
        raise NoSnapshot("none are kept here")
    file = cache.place_of(context.repository, commit)
    if fetch:
        cache.ensure(file, partial(download, context.api, commit), context.begun_at)
    elif not cache.has(file):
        raise NoSnapshot("it has not been fetched")
    try:
        with closing(Snapshot(file)) as snapshot:
            yield snapshot
    except sqlite3.Error as error:  # it was deleted a moment ago, or the disk has damaged it
        cache.discard(file)
        raise NoSnapshot("the server could not read it") from error


def cached_text(context: Context, path: str, commit: str) -> str | None:
    """One file is never worth a download, so this uses only a snapshot that is there. On None, ask the API."""
    try:
        with snapshot_at(context, commit, fetch=False) as snapshot:
            return snapshot.text(path)
    except NoSnapshot:
        return None


def changes_left_out(context: Context, commit: str, snapshot: Snapshot) -> dict[str, str]:
    """The text files that the request's pull request changes and its archive lacks, from the API.

    A pull request brings its own `.gitattributes`, and must not be able to hide its changes from a search that way.
    """
    left_out = {path: blob for path, blob in snapshot.left_out().items() if blob}
    pull = own_pull(context) if left_out else None
    if pull is None or pull["head"]["sha"] != commit:
        return {}
    changed = context.memo.get((changed_paths, commit), partial(changed_paths, context.api, pull["number"]))
    paths = [path for path in changed if path in left_out][:MOST_FETCHED]
    texts = parallel(*(partial(context.once, _blob_text, left_out[path]) for path in paths))
    return {path: text for path, text in zip(paths, texts, strict=True) if text is not None}


def _blob_text(context: Context, blob: str) -> str | None:
    return decoded(b64decode(context.api.get("git/blobs/{}", blob)["content"]))
