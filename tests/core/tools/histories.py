"""Seeded histories in which a change is picked or reverted, and what real Git makes of each."""

import os
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

from core.tools.cherry_pick.tree_merge import merge_trees
from core.tools.git_trees import File, blob_id, folders_of
from sandbox.git import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, mode_of, with_mode

FOLDERS = ["", "", "src/", "src/", "src/deep/", "docs/", "lib/"]
NAMES = ["a.py", "b.py", "c.txt", "d", "e f.md", "ü.txt", "run.sh", "deep", "index.js"]
COMMON_LINES = [b"", b"", b"}", b"{", b"    return None", b"    pass"]
PERSON = "A <a@example.com>"


@dataclass
class History:
    """A change leads from `before` to `after`. It is picked onto `target`, or reverted there."""

    seed: int
    command: str
    before: dict
    after: dict
    target: dict


class Author:
    """Makes files and changes to them. Each one repeats lines to a different degree, since that makes merges hard."""

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.repetition = self.dice.choice([0.1, 0.3, 0.6, 0.9])

    def lines(self, count, end=b"\n"):
        dice = self.dice
        rare = [b"value_%d = caf\xe9(%d)", b"value_%d = f(%d)", b"    call(%d, %d)"]
        return [
            dice.choice(COMMON_LINES) + end
            if dice.random() < self.repetition
            else dice.choice(rare) % (dice.randrange(40), dice.randrange(3)) + end
            for _ in range(count)
        ]

    def file(self):
        dice = self.dice
        kind = dice.choices(["text", "crlf", "binary", "link", "submodule", "empty"], [24, 3, 1, 1, 1, 1])[0]
        if kind == "link":
            return with_mode(dice.choice(NAMES), SYMLINK)
        if kind == "submodule":
            return with_mode(dice.randbytes(20).hex(), SUBMODULE)
        length = dice.choices([3, 20, 40, 80, 600], [5, 5, 5, 5, 1])[0]
        text = b"".join(self.lines(length, b"\r\n" if kind == "crlf" else b"\n"))
        content = {"binary": b"\0" + text, "empty": b""}.get(kind, text)
        return with_mode(content[:-1] if dice.random() < 0.1 else content, dice.choice([REGULAR] * 5 + [EXECUTABLE]))

    def edit(self, file):
        if mode_of(file) in (SYMLINK, SUBMODULE):
            return self.file()
        lines = file.splitlines(keepends=True)
        for _ in range(self.dice.randint(1, 2)):
            at = self.dice.randint(0, len(lines))
            new = self.lines(self.dice.randint(0, 3), b"\r\n" if b"\r" in file else b"\n")
            lines[at : at + self.dice.randint(0, 2)] = new
        return with_mode(b"".join(lines), mode_of(file))

    def put(self, files, file, path=None):
        """What is in the way goes, so a file may become a folder, or a folder a file."""
        path = path or self.dice.choice(FOLDERS) + self.dice.choice(NAMES)
        for other in list(files):
            if other.startswith(f"{path}/") or path.startswith(f"{other}/"):
                del files[other]
        files[path] = file

    def changed(self, files, times):
        dice = self.dice
        files = dict(files)
        for _ in range(times):
            kinds = {"edit": 22, "add": 4, "delete": 2, "mode": 2, "rename": 3, "move": 1, "copy": 1, "replace": 1}
            kind = dice.choices(list(kinds), list(kinds.values()))[0] if files else "add"
            path = dice.choice(sorted(files) or [""])
            if kind == "edit":
                files[path] = self.edit(files[path])
            elif kind in ("add", "copy"):
                self.put(files, self.file() if kind == "add" else files[path])
            elif kind == "delete":
                del files[path]
            elif kind == "replace":
                files[path] = self.file()
            elif kind == "mode" and mode_of(files[path]) in (REGULAR, EXECUTABLE):
                files[path] = with_mode(files[path], EXECUTABLE if mode_of(files[path]) == REGULAR else REGULAR)
            elif kind == "rename":
                file = files.pop(path)
                self.put(files, self.edit(file) if dice.random() < 0.6 else file)
            elif kind == "move" and folders_of(files):
                folder = dice.choice(sorted(folders_of(files)))
                for inside in [each for each in files if each.startswith(f"{folder}/")]:
                    self.put(files, files.pop(inside), f"moved-{inside}")
        return files


def history(seed):
    author = Author(seed)
    start = {}
    for _ in range(author.dice.randint(2, 8)):
        author.put(start, author.file())
    before = author.changed(start, author.dice.randint(0, 1))
    after = author.changed(before, author.dice.randint(1, 3))
    command = "revert" if seed % 3 == 0 else "cherry-pick"
    is_on_top = command == "revert" or seed % 20 == 1  # the second has the change already
    return History(seed, command, before, after, author.changed(after if is_on_top else start, 3))


def as_tree(files):
    tree = {}
    for path, content in files.items():
        is_submodule = mode_of(content) == SUBMODULE
        tree[path] = File(mode_of(content), content.decode() if is_submodule else blob_id(content), len(content))
    return tree


def our_tree(case):
    """None for a conflict."""
    contents = {
        blob_id(file): bytes(file) for files in (case.before, case.after, case.target) for file in files.values()
    }
    base, theirs = (case.after, case.before) if case.command == "revert" else (case.before, case.after)
    trees = map(as_tree, (base, case.target, theirs))
    merge = merge_trees(*trees, lambda files: [contents[file.sha] for file in files])
    return None if merge.conflicts else merge.tree


class Git:
    """A scratch repository, out of reach of this machine's Git settings."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
        self.run("init", "--quiet")
        self.run("config", "user.name", "A")
        self.run("config", "user.email", "a@example.com")

    def run(self, *arguments, given=None, check=True):
        command = ["git", *arguments]
        return subprocess.run(command, cwd=self.folder, env=self.env, input=given, capture_output=True, check=check)

    def store(self, commits):
        """Each commit is its branch, its files, and the branch of its parent."""
        stream = []
        for branch, files, parent in commits:
            stream.append(f"commit refs/heads/{branch}\ncommitter {PERSON} 0 +0000\ndata 1\nm\n".encode())
            stream.append(f"from refs/heads/{parent}\ndeleteall\n".encode() if parent else b"")
            for path, content in files.items():
                if mode_of(content) == SUBMODULE:
                    stream.append(f"M {SUBMODULE} {content.decode()} {path}\n".encode())
                else:
                    stream.append(f"M {mode_of(content)} inline {path}\ndata {len(content)}\n".encode())
                    stream.append(content + b"\n")
        self.run("fast-import", "--quiet", given=b"".join(stream))

    def store_histories(self, cases):
        commits = []
        for case in cases:
            before, after, target = (f"{name}-{case.seed}" for name in ("before", "after", "target"))
            commits += [(before, case.before, None), (after, case.after, before), (target, case.target, None)]
        self.store(commits)

    def tree(self, case):
        """What `git cherry-pick` or `git revert` leaves in the index. None for a conflict."""
        self.run("checkout", "--quiet", "--force", f"target-{case.seed}")
        self.run("clean", "-ffdq")
        outcome = self.run(case.command, "--no-commit", f"after-{case.seed}", check=False)
        if outcome.returncode < 0:  # a few conflicts between kinds of file make Git itself crash
            (self.folder / ".git/index.lock").unlink(missing_ok=True)
        assert outcome.returncode <= 0 or b"CONFLICT" in outcome.stdout, (case.seed, outcome.stderr)
        if outcome.returncode:
            return None
        rows = [row.partition("\t") for row in self.run("ls-files", "-sz").stdout.decode().split("\0") if row]
        return {path: File(*details.split()[:2]) for details, _, path in rows}


def verdict(ours, gits):
    if ours == gits:
        return "both conflict" if ours is None else "same tree"
    if ours is None:
        return "conflict only here"
    return "conflict only in Git" if gits is None else "wrong tree"


def compare(folder, seeds):
    """The verdict on each seed."""
    cases = [history(seed) for seed in seeds]
    git = Git(folder)
    git.store_histories(cases)
    return {case.seed: verdict(our_tree(case), git.tree(case)) for case in cases}
