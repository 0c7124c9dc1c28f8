"""The merge in the process, held against real Git. `python -m benchmarks.cherry_picks` tries many more histories."""

import shutil
from collections import Counter

import pytest

from core.errors import Problem
from core.tools.cherry_pick import histogram, renames
from core.tools.cherry_pick.tree_merge import Conflict, merge_trees
from core.tools.git_trees import blob_id
from sandbox import git
from tests.core.tools.histories import Git, as_tree, compare, history

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="Git is not installed")
TEXT = b"".join(b"line %d\n" % number for number in range(20))


def conflicts(base, ours, theirs):
    contents = {blob_id(content): content for files in (base, ours, theirs) for content in files.values()}
    merge = merge_trees(*map(as_tree, (base, ours, theirs)), lambda files: [contents[file.sha] for file in files])
    return merge.conflicts


@needs_git
def test_generated_histories_give_gits_trees(tmp_path):
    verdicts = Counter(compare(tmp_path, range(150)).values())
    assert verdicts["wrong tree"] == verdicts["conflict only in Git"] == 0
    assert verdicts["same tree"] > 70 and verdicts["conflict only here"] < 5


@needs_git
def test_the_tools_write_gits_trees(world, tmp_path):
    cases = [history(seed) for seed in range(1000, 1016)]
    real = Git(tmp_path)
    real.store_histories(cases)
    repo, person = world.repo, world.hub.maintainer

    def put(files, branch):
        return person.push(repo, git.edits_between(git.resolve(repo).files, files), branch)

    written = 0
    for case in cases:
        put(case.before, "main")
        put(case.after, f"change-{case.seed}")
        pull = person.open_pull(repo, "Change", branch=f"change-{case.seed}")
        person.merge(pull, ["merge", "squash", "rebase", "squash"][case.seed % 4])
        is_revert = case.command == "revert"
        put(case.target, "main" if is_revert else f"to-{case.seed}")
        call = {"number": pull.number} if is_revert else {"number": pull.number, "branch": f"to-{case.seed}"}
        expected = real.tree(case)
        try:
            action = world.do("revert_pull_request" if is_revert else "backport_pull_request", **call)
        except Problem as problem:
            assert problem.code == ("MERGE_CONFLICT" if expected is None else "ALREADY_SO"), case.seed
        else:
            tree = git.resolve(repo, action.outcome.data["branch"]).tree
            assert tree == real.run("write-tree").stdout.decode().strip(), case.seed
            written += 1
    assert written >= 5


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ({"a": b"1\n2\n"}, {"a": b"x\n2\n"}, {"a": b"1\ny\n"}, {"a": Conflict.LINES}),
        ({"a": b"\0" + TEXT}, {"a": b"\0\0" + TEXT}, {"a": b"\0" + TEXT + b"x"}, {"a": Conflict.NOT_TEXT}),
        ({}, {"a": b"1"}, {"a": b"2"}, {"a": Conflict.ADDED}),
        ({"a": b"1"}, {}, {"a": b"2"}, {"a": Conflict.DELETED}),
        ({"a": TEXT}, {"b": TEXT}, {"c": TEXT}, {"a": Conflict.RENAMED}),
        ({"a": TEXT}, {"b": TEXT}, {}, {"a": Conflict.RENAMED}),
        ({"d/a": TEXT}, {"e/a": TEXT}, {"d/a": TEXT, "d/b": b"1"}, {"d/b": Conflict.FOLDER_MOVED}),
        ({}, {"a": b"1"}, {"a/b": b"2"}, {"a": Conflict.FILE_OR_FOLDER}),
    ],
)
def test_each_conflict_says_what_it_is(base, ours, theirs, expected):
    assert conflicts(base, ours, theirs) == expected


def test_what_takes_too_much_work_counts_as_a_conflict(monkeypatch):
    edited = {"a": TEXT + b"end\n"}
    sides = [({"a": TEXT}, {name: b"start\n" + TEXT}, edited) for name in "ab"]
    assert [conflicts(*each) for each in sides] == [{}, {}]
    monkeypatch.setattr(histogram, "MOST_STEPS", 10)
    monkeypatch.setattr(renames, "MOST_COMPARED", 1)
    assert [conflicts(*each) for each in sides] == [{"a": Conflict.TOO_LARGE}, {"a": Conflict.RENAMED}]
