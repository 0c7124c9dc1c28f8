"""The tools that read a snapshot, held to GitHub's description of its API."""

import json
from dataclasses import replace

import pytest

from core.tools.snapshots.cache import SnapshotCache
from core.tools.windows import MOST_CHARACTERS, window
from tests.core.tools.conftest import problem


@pytest.fixture
def paths_with(world, tmp_path):
    world.context = replace(world.context, snapshots=SnapshotCache(tmp_path / "snapshots"))

    def paths_with(query, **more):
        return [item["path"] for item in json.loads(world.read("search_code", query=query, **more))["items"]]

    return paths_with


def test_any_ref_can_be_searched(world, paths_with):
    assert paths_with("two") == []
    for ref in ("add/note", "pull/2/head", world.pull.head_sha, world.pull.head_sha[:8]):
        assert paths_with("two", ref=ref) == ["note.txt"]
    assert sum("/tarball/" in path for _, path, _ in world.github.calls) == 2
    with problem("NOT_FOUND"):
        paths_with("two", ref="missing")


def test_a_path_is_a_file_a_folder_or_a_glob(world, paths_with):
    world.hub.writer.push(world.repo, dict.fromkeys(["app/[id]/page.ts", "app/main.go", "lib/main.go"], "needle"))
    assert paths_with("needle", path="./app/[id]/") == paths_with("needle", path="**/*.{ts,js}") == ["app/[id]/page.ts"]
    assert paths_with("needle", path="main.go") == ["app/main.go", "lib/main.go"]
    assert paths_with("needle", path="!app") == ["lib/main.go"]


def test_once_a_pull_request_is_merged_the_default_branch_matters(world):
    world.hub.maintainer.merge(world.pull)
    world.hub.maintainer.push(world.repo, {"note.txt": "later\n"})
    world.ask(world.pull)
    assert world.read("get_file_content", path="note.txt").endswith("1|later")


def test_a_window_is_bounded_in_lines_and_in_characters():
    short = "x\n" * 1000
    assert window(short, 10, 12) == "[lines 10-12 of 1000. There is more: ask for start_line 13]\n10|x\n11|x\n12|x"
    assert window(short, 1, 1000).startswith("[lines 1-500 of 1000")
    assert window(f"{'x' * 999}\n" * 100).startswith("[lines 1-16 of 100")
    assert len(window("x" * 100_000)) < MOST_CHARACTERS + 100
    for first, last in ((1001, None), (5, 4)):
        with problem("VALIDATION_FAILED"):
            window(short, first, last)
