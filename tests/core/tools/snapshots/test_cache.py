import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from core.domain.request import Repository
from core.tools.snapshots import cache as limits
from core.tools.snapshots.archive import NoSnapshot
from core.tools.snapshots.cache import SnapshotCache

REPOSITORY = Repository(1, "acme/widgets", "", True, "main", installation=7)


@pytest.fixture
def cache(tmp_path):
    return SnapshotCache(tmp_path / "snapshots")


def store(cache, commit, age=0):
    file = cache.place_of(REPOSITORY, commit)
    cache.ensure(file, lambda draft: draft.write_bytes(b"x" * 100), time.monotonic())
    os.utime(file, (time.time() - age,) * 2)
    return file


def test_many_who_share_only_the_disk_build_once(cache):
    file = cache.place_of(REPOSITORY, "a")
    builds = []

    def ask(_):
        SnapshotCache(cache.folder).ensure(file, builds.append, time.monotonic())
        return file.exists()

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(ask, range(8)))
    assert len(builds) == 1


def test_nothing_is_open_to_other_users(cache):
    store(cache, "a")
    assert {path.stat().st_mode & 0o077 for path in [cache.folder, *cache.folder.rglob("*")]} == {0}


def test_a_commit_cannot_name_a_path(cache):
    with pytest.raises(NoSnapshot):
        cache.place_of(REPOSITORY, "../2/a")


@pytest.mark.parametrize(("limit", "value"), [("MOST_BYTES", 250), ("MOST_FILES", 2)])
def test_the_least_recently_used_makes_room(cache, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    oldest = store(cache, "a", age=30)
    unused = store(cache, "b", age=20)
    assert cache.has(oldest)
    newest = store(cache, "c")
    assert [file.exists() for file in (oldest, unused, newest)] == [True, False, True]


def test_what_is_old_or_left_by_a_crash_is_deleted(cache):
    old = store(cache, "a", age=limits.KEPT_UNUSED + 1)
    half_built = old.with_name("x.building")
    half_built.mkdir()
    os.utime(half_built, (0, 0))
    cache.trim()
    assert list(old.parent.iterdir()) == []


def test_a_removal_ends_what_is_being_built(cache):
    file = cache.place_of(REPOSITORY, "a")
    with pytest.raises(NoSnapshot):
        cache.ensure(file, lambda draft: cache.remove(7, 1), time.monotonic())
    assert not file.parent.exists()


@pytest.mark.parametrize("repository_id", [1, None])
def test_a_removal_bars_the_jobs_that_began_before_it_and_no_others(cache, repository_id):
    begun_at = time.monotonic()
    cache.remove(7, repository_id)
    with pytest.raises(NoSnapshot, match="being removed"):
        cache.ensure(cache.place_of(REPOSITORY, "a"), Path.touch, begun_at)
    assert not cache.folder.exists() and store(cache, "a").exists()


def test_a_failure_leaves_nothing_and_is_not_repeated_at_once(cache):
    file = cache.place_of(REPOSITORY, "a")
    tries = []

    def fail(draft):
        tries.append(draft)
        raise OSError("No space left on device")

    for _ in range(2):
        with pytest.raises(NoSnapshot, match="could not store"):
            cache.ensure(file, fail, time.monotonic())
    assert len(tries) == 1 and list(file.parent.iterdir()) == []
