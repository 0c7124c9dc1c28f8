"""A long list of changed files is read only as far as it is needed, with the same result."""

import json

import pytest

from core.tools.changed import Changed
from core.tools.patches import file_pages

CONFIG = ".github/countersign.yml"


def listed(hub):
    return sorted(int(call.query["page"]) for call in hub.calls if call.path.endswith("/files"))


@pytest.fixture
def big(world):
    files = {f"{'src' if n % 3 else 'src/vendor'}/{n:03}.py": f"value = {n}\n" * 60 for n in range(450)}
    pull = world.hub.writer.open_pull(world.repo, "Big", files=files)
    world.ask(pull)
    return pull


def test_the_first_patches_cost_one_page_and_the_note_counts_every_file(world, big):
    first = json.loads(world.read("list_pull_request_files"))
    assert listed(world.hub) == [1] and "350 more files" in first["more"]
    assert f"{450 - len(first['items'])} of 450 files" in world.context.findings.notes[0]


def test_pages_are_those_of_the_whole_list_and_nothing_is_listed_twice(world, big):
    expected = file_pages(list(world.context.api.every("pulls/{}/files", big.number)))
    world.hub.calls.clear()
    pages = [json.loads(world.read("list_pull_request_files", page=n + 1)) for n in range(len(expected))]
    assert [page["items"] for page in pages] == expected
    assert ["more" in page for page in pages] == [True] * (len(pages) - 1) + [False]
    assert (listed(world.hub), world.context.findings.notes) == ([1, 2, 3, 4, 5], [])


def test_a_list_is_begun_anew_after_a_push(world, big):
    world.read("list_pull_request_files")
    world.hub.writer.push(world.repo, {"a.py": "x\n"}, branch=big.head)
    paths = [file["filename"] for file in world.context.files[big.number].until(lambda _: False)]
    assert paths[0] == "a.py" and len(paths) == len({*paths}) == 451


@pytest.mark.parametrize(("path", "pages"), [("src/001.py", [1]), ("src/vendor/447.py", [1, 2, 3, 4, 5])])
def test_a_review_lists_as_far_as_its_findings(world, big, path, pages):
    findings = [{"path": path, "line": 1, "body": "Why?"}]
    action = world.plan("create_pull_request_review", body="One question.", comments=findings)
    assert "1 inline comment" in action.plan.title and listed(world.hub) == pages


@pytest.mark.parametrize("where", ["pull request", "base", "nowhere"])
def test_one_file_is_looked_for_without_the_whole_list(world, where):
    files = {f".a/{n}.py": "x\n" for n in range(250)} | ({CONFIG: "dry_run: true\n"} if where == "pull request" else {})
    pull = world.hub.stranger.open_pull(world.repo, "Big", files=files, fork=True)
    if where == "base":
        world.hub.writer.push(world.repo, {CONFIG: "dry_run: true\n"})
    assert Changed(world.context.api, pull.number).include(CONFIG) == (where == "pull request")
    assert listed(world.hub) == [1]
