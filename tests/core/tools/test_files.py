import pytest

from core.errors import Problem, RateLimited, Unavailable
from core.tools.file_paths import checked_path
from sandbox import Rules
from tests.core.tools.conftest import TOKEN, problem


def edit(world, *edits, branch="fix", **more):
    return world.propose("edit_files", branch=branch, message="Fix", edits=list(edits), **more)


@pytest.mark.parametrize(
    "path",
    [
        *(".github/workflows/ci.yml", "./.github/workflows/a/b", "/.GitHub/Workflows/ci.yml", ".github//workflows/x"),
        *(".github\\workflows\\ci.yml", ".github./workflows /x", ".github/./workflows/x", ".git\u200chub/workflows/x"),
        *(
            "GITHUB~1/WORKFL~1/x",
            ".github/countersign.yml",
            ".github/Countersign.YAML",
            ".github/countersign.yml::$DATA",
        ),
        *(".github", ".github/workflows", ".github/worKflowſ/x"),
    ],
)
def test_workflows_and_our_config_are_refused_in_any_spelling(path):
    with problem("REFUSED"):
        checked_path(path)


@pytest.mark.parametrize("path", ["", "a/../.github/workflows/x", "a//b", "a/", ".git/config", "a\nb", "a\u202eb"])
def test_odd_paths_are_invalid(path):
    with problem("VALIDATION_FAILED"):
        checked_path(path)


def test_plain_paths_pass():
    paths = [".github/CODEOWNERS", "docs/.github/workflows/x", "é #1?.md", ".gitignore"]
    assert [checked_path(path) for path in paths] == paths


@pytest.mark.parametrize("branch", ["main", "MAIN", "refs/heads/main", " main", "heads/main", "HEAD", "stable"])
def test_the_default_and_protected_branches_are_never_written(world, branch):
    world.repo.branches["stable"], world.repo.protected["stable"] = world.repo.branches["main"], Rules()
    calls = {
        "edit_files": {"message": "m", "edits": [{"path": "a", "new": "b"}]},
        "create_or_update_file": {"message": "m", "path": "a", "content": "b"},
        "delete_branch": {},
    }
    for name, arguments in calls.items():
        with problem("VALIDATION_FAILED" if "HEAD" in branch.upper()[:4] else "REFUSED"):
            world.plan(name, branch=branch, **arguments)


def test_a_forks_branch_is_not_updated(world):
    with problem("REFUSED"):
        world.plan("update_pull_request_branch", number=world.hub.stranger.open_pull(world.repo, "F", fork=True).number)


def test_an_edit_keeps_line_ends_mark_and_mode(world):
    sha = world.hub.writer.push(world.repo, {"a.sh": "\ufeffa\r\nb\r\nc"}, "fix")
    world.github.amend(f"GET ~/git/trees/{sha}", {"tree": {"mode": "100755"}})
    action = edit(world, {"path": "a.sh", "old": "a\nb\n", "new": "a\nB\n"})
    assert "-b␍\n+B␍\n c\n\\ No newline" in action.plan.preview
    action.execute()
    assert world.repo.read("a.sh", "fix") == "\ufeffa\r\nB\r\nc"
    assert world.github.writes[0][2]["tree"][0]["mode"] == "100755"
    world.github.amend(f"GET ~/git/trees/{world.repo.branches['fix']}", {"tree": {"mode": "120000"}})
    with problem("VALIDATION_FAILED"):
        edit(world, {"path": "a.sh", "new": "x"})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"path": "f", "old": "zz", "new": "b"}, "does not occur"),
        ({"path": "f", "old": "qq", "new": "b"}, "more than once"),
        ({"path": "f", "old": "qqq", "new": "qqq"}, "change nothing"),
        ({"path": "src", "new": "b"}, "is a folder"),
        ({"path": "f/g", "new": "b"}, "below a file"),
        ({"path": "big", "new": "line\n" * 12_000}, "REFUSED: This proposal takes"),
        ({"path": "f", "old": "qqq", "new": TOKEN[:20]}, "REFUSED: A changed line"),
        ({"path": "key", "new": "k = [redacted]\nx\n"}, "you were not shown"),
    ],
)
def test_a_bad_edit_fails_before_anyone_is_asked(world, change, words):
    world.hub.writer.push(world.repo, {"f": f"qqq{TOKEN[20:]}\n", "key": f"k = {TOKEN}\n"})
    with pytest.raises(Problem, match=words):
        edit(world, change)


def test_only_the_edited_blobs_void_an_approval(world):
    action = edit(world, {"path": "note.txt", "old": "two", "new": "2"}, branch="add/note")
    world.hub.writer.push(world.pull, {"other": "x"})
    action.recheck()
    world.hub.writer.push(world.pull, {"note.txt": "two\n"})
    for step in (action.recheck, action.execute):
        with problem("APPROVAL_VOID"):
            step()
    assert world.github.writes == []


@pytest.mark.parametrize("path", ["git/trees", "git/commits", "git/refs*", "pulls"])
@pytest.mark.parametrize("fault", ["error", "error_after", "secondary_limit"])
@pytest.mark.parametrize("exists", [False, True])
def test_an_edit_can_be_entered_again_after_any_call(world, path, fault, exists):
    if exists:
        world.hub.writer.push(world.repo, {"a": "b"}, "fix")
    start = world.repo.branches["fix" if exists else "main"]
    action = edit(world, {"path": "n", "new": "1\n"}, pull_request={"title": "Fix"})
    world.hub.inject(fault, "PATCH" if exists and "refs" in path else "POST", f"*/{path}")
    with pytest.raises((Unavailable, RateLimited)):
        action.execute()
    assert (action.landed() is not None) == ((path, fault) == ("pulls", "error_after"))
    assert action.execute() == action.landed()
    assert world.repo.commits[world.repo.branches["fix"]].parents == [start]
    assert [pull.head for pull in world.repo.pulls] == ["add/note", "fix"]


def test_author_committer_and_co_authors_are_configurable(world):
    person = {"name": "Release Bot", "email": "bot@example.com"}
    world.ask(world.issue, commits={"author": person, "committer": person, "co_authors": [person]})
    edit(world, {"path": "n", "new": "1"}).execute()
    commit = world.github.writes[1][2]
    assert commit["author"] == commit["committer"] == person
    assert "\nCo-authored-by: Release Bot <bot@example.com>\n" in commit["message"]


def test_one_approval_can_create_a_branch_and_commit_to_it(world):
    batch = [world.propose("create_branch", branch="fix"), *(edit(world, {"path": name, "new": name}) for name in "ab")]
    for action in batch:
        action.recheck()
    for action in batch:
        action.execute()
    assert [world.repo.read(name, "fix") for name in "ab"] == ["a", "b"]
    with problem("APPROVAL_VOID"):
        batch[1].recheck()
