"""Just enough of Git: commits as snapshots, ancestry, diffs and merges of whole files."""

import difflib
import hashlib
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from sandbox.state import CheckRun, Commit, Files, Pull, Refusal, Repo, Rules, new_id

Edits = Mapping[str, str | bytes | None]

REGULAR = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
SUBMODULE = "160000"
FOLDER = "040000"


class WithMode(bytes):
    """A file's content together with its mode. A link holds its target, and a submodule the id of its commit."""

    mode: str


def with_mode(content: str | bytes, mode: str) -> WithMode:
    file = WithMode(content.encode() if isinstance(content, str) else content)
    file.mode = mode
    return file


def mode_of(content: bytes | None) -> str:
    return content.mode if isinstance(content, WithMode) else REGULAR


@dataclass
class Change:
    path: str
    status: str
    sha: str
    patch: str | None
    additions: int
    deletions: int


def store_blob(repo: Repo, content: bytes) -> str:
    sha = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
    repo.blobs[sha] = bytes(content)
    return sha


def store_file(repo: Repo, content: bytes) -> str:
    """Give the id by which a tree names this file."""
    return content.decode() if mode_of(content) == SUBMODULE else store_blob(repo, content)


def top_level(files: Files) -> list[tuple[str, bytes | Files]]:
    """List the files and folders at the top, in Git's order."""
    plain: Files = {}
    folders: dict[str, Files] = {}
    for path, content in files.items():
        name, _, rest = path.partition("/")
        if rest:
            folders.setdefault(name, {})[rest] = content
        else:
            plain[name] = content
    listed: list[tuple[str, bytes | Files]] = [*plain.items(), *folders.items()]
    return sorted(listed, key=lambda item: f"{item[0]}/" if isinstance(item[1], dict) else item[0])


def store_tree(repo: Repo, files: Files) -> str:
    """A tree gets the same id as Git would give it."""
    rows = []
    for name, content in top_level(files):
        if isinstance(content, dict):
            mode, sha = FOLDER.lstrip("0"), store_tree(repo, content)
        else:
            mode, sha = mode_of(content), store_file(repo, content)
        rows.append(f"{mode} {name}\0".encode() + bytes.fromhex(sha))
    listing = b"".join(rows)
    sha = hashlib.sha1(b"tree %d\0%b" % (len(listing), listing)).hexdigest()
    repo.trees[sha] = files
    return sha


def commit(repo: Repo, files: Files, parents: list[str], message: str, author: str) -> Commit:
    sha = hashlib.sha1(b"commit %d" % new_id()).hexdigest()
    repo.commits[sha] = Commit(sha, store_tree(repo, files), parents, message, author, files)
    return repo.commits[sha]


def edited(files: Files, edits: Edits) -> Files:
    """A script stays executable, unless its new content comes with a mode."""
    result = dict(files)
    for path, new in edits.items():
        if new is None:
            result.pop(path, None)
        elif mode_of(files.get(path)) == EXECUTABLE and not isinstance(new, WithMode):
            result[path] = with_mode(new, EXECUTABLE)
        else:
            result[path] = new.encode() if isinstance(new, str) else new
    return result


def edits_between(old: Files, new: Files) -> dict[str, bytes | None]:
    return {path: with_mode(new[path], mode_of(new[path])) if path in new else None for path in differing(old, new)}


def folder(files: Files, path: str) -> Files:
    prefix = f"{path}/" if path else ""
    return {name.removeprefix(prefix): content for name, content in files.items() if name.startswith(prefix)}


def resolve(repo: Repo, ref: str | None = None, status: int = 404) -> Commit:
    """Find the commit of a branch, tag, pull request ref or (abbreviated) SHA."""
    if not repo.commits:
        raise Refusal(409, "Git Repository is empty.")
    name = repo.default_branch if not ref or ref == "HEAD" else re.sub(r"^(refs/)?(heads/|tags/)?", "", ref)
    sha = repo.branches.get(name) or repo.tags.get(name) or name
    if sha not in repo.commits:
        heads = (pull.head_sha for pull in repo.pulls if name == f"pull/{pull.number}/head")
        abbreviated = (full for full in repo.commits if len(name) >= 7 and full.startswith(name))
        sha = next(heads, None) or next(abbreviated, "")
    if not sha:
        raise Refusal(status, f"No commit found for the ref {ref}")
    return repo.commits[sha]


def history(repo: Repo, sha: str, without: str | None = None) -> list[Commit]:
    """List a commit and its ancestors, newest first, leaving out those of `without`."""
    excluded = {each.sha for each in history(repo, without)} if without else set()
    found: dict[str, Commit] = {}
    waiting = [sha]
    while waiting:
        if (sha := waiting.pop()) not in found and sha not in excluded:
            found[sha] = repo.commits[sha]
            waiting += found[sha].parents
    return sorted(found.values(), key=lambda each: -each.id)


def merge_base(repo: Repo, one: str, other: str) -> Commit:
    shared = set(history(repo, one)) & set(history(repo, other))
    if not shared:
        raise Refusal(404, f"No common ancestor between {one} and {other}.")
    return max(shared, key=lambda each: each.id)


def is_same(one: bytes | None, other: bytes | None) -> bool:
    return one == other and mode_of(one) == mode_of(other)


def differing(old: Files, new: Files) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if not is_same(old.get(path), new.get(path)))


def diff(repo: Repo, old: Files, new: Files) -> list[Change]:
    changes = []
    for path in differing(old, new):
        before, after = old.get(path, b""), new.get(path, b"")
        lines = _patch_lines(before, after)
        status = "added" if path not in old else "modified" if path in new else "removed"
        marks = [line[0] for line in lines]
        sha = store_blob(repo, new.get(path, before))
        changes.append(Change(path, status, sha, "\n".join(lines) or None, marks.count("+"), marks.count("-")))
    return changes


@lru_cache(maxsize=4096)
def _patch_lines(before: bytes, after: bytes) -> tuple[str, ...]:
    """Cached, since each answer or webhook that holds a pull request counts its changed lines."""
    if b"\0" in before + after:
        return ()
    old, new = (side.decode(errors="replace").splitlines() for side in (before, after))
    return tuple(difflib.unified_diff(old, new, lineterm=""))[2:]


def pull_changes(pull: Pull) -> list[Change]:
    start = merge_base(pull.repo, pull.base_sha, pull.head_sha)
    return diff(pull.repo, start.files, pull.repo.commits[pull.head_sha].files)


def hunks(patch: str | None, side: str) -> list[range]:
    """Give the line numbers that each hunk shows on one side."""
    headers = re.findall(r"^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@", patch or "", re.MULTILINE)
    spans = [header[:2] if side == "LEFT" else header[2:] for header in headers]
    return [range(int(start), int(start) + int(length or 1)) for start, length in spans]


def merged_files(pull: Pull) -> Files | None:
    """Give the result of merging, or None where both sides changed one file differently."""
    start = merge_base(pull.repo, pull.base_sha, pull.head_sha).files
    base, head = (pull.repo.commits[sha].files for sha in (pull.base_sha, pull.head_sha))
    edits = edits_between(start, head)
    for path, new in edits.items():
        if not is_same(base.get(path), start.get(path)) and not is_same(base.get(path), new):
            return None
    return edited(base, edits)


def rebase(pull: Pull, result: Files) -> Commit:
    """Copy a pull request's commits onto its base, each with its author, date and message. Give the last copy."""
    repo = pull.repo
    originals = [each for each in reversed(history(repo, pull.head_sha, pull.base_sha)) if len(each.parents) == 1]
    tip = repo.commits[pull.base_sha]
    for original in originals:
        edits = edits_between(repo.commits[original.parents[0]].files, original.files)
        files = result if original is originals[-1] else edited(tip.files, edits)
        tip = commit(repo, files, [tip.sha], original.message, original.author)
        written = {"date": timestamp(original.created_at), **original.identities.get("author", {})}
        tip.identities = {"author": written}
    return tip


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def checks(repo: Repo, sha: str) -> list[CheckRun]:
    return sorted((run for run in repo.ci_checks + repo.check_runs if run.head_sha == sha), key=lambda run: run.id)


def review_decision(pull: Pull) -> str | None:
    needed = pull.repo.protected.get(pull.base, Rules()).reviews
    counted = [each for each in pull.reviews if each.state != "COMMENTED" and pull.repo.allows(each.author, "write")]
    verdicts = list({review.author: review.state for review in counted}.values())
    if not needed:
        return None
    if "CHANGES_REQUESTED" in verdicts:
        return "CHANGES_REQUESTED"
    return "APPROVED" if len(verdicts) >= needed else "REVIEW_REQUIRED"


def mergeability(pull: Pull) -> tuple[str, str | None]:
    """Give GitHub's `mergeable_state`, and the reason why a merge would be refused."""
    repo, rules = pull.repo, pull.repo.protected.get(pull.base, Rules())
    passed = {run.name: run.conclusion in ("success", "neutral", "skipped") for run in checks(repo, pull.head_sha)}
    passed |= {each.context: each.state == "success" for each in repo.statuses if each.sha == pull.head_sha}
    if pull.state != "open":
        return "unknown", "Pull Request is not mergeable"
    if merged_files(pull) is None:
        return "dirty", "Pull Request has merge conflicts"
    if pull.draft:
        return "draft", "Pull Request is still a draft"
    if review_decision(pull) not in (None, "APPROVED"):
        return "blocked", f"At least {rules.reviews} approving review is required by reviewers with write access."
    if missing := [name for name in rules.checks if not passed.get(name)]:
        return "blocked", f'Required status check "{missing[0]}" is expected.'
    queue = "Changes must be made through the merge queue" if rules.merge_queue else None
    return "clean" if all(passed.values()) else "unstable", queue
