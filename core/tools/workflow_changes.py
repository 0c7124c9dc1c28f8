"""Changes to workflow files. The App never holds `workflows`, without which GitHub refuses some writes that carry them.

Which ones it refuses is not published. So a proposal warns, and a refusal is explained.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from core.errors import Problem
from core.github.refusals import Refusal
from core.parallel import parallel
from core.tools.changed import Changed
from core.tools.context import Context
from core.tools.declare import Ground
from core.tools.show import names

FOLDER = ".github/workflows"
MOST_NAMED = 5

_NAMES_THE_PERMISSION = re.compile(r"without \W?workflows?\W? (permission|scope)|workflows=write")


def workflows_in_pull(context: Context, number: int) -> list[str]:
    """Files are listed in the order of their paths, so the first page nearly always reaches past the folder."""

    def is_enough(files: list[Any]) -> bool:
        return bool(_among(files)) or files[-1]["filename"] > f"{FOLDER}/"

    return _among(Changed(context.api, number).until(is_enough))


def workflows_gained(context: Context, start: str, end: str) -> list[str]:
    """Those that `end` has changed since it parted from `start`."""
    return _among(context.api.get("compare/{}...{path}", start, end, per_page=1).get("files", []))


def workflows_unlike_default(context: Context, ref: str) -> list[str]:
    """Those that are new or different at `ref`, compared with the default branch."""

    def blobs(at: str) -> dict[str, str]:
        listed = context.api.find("contents/{path}", FOLDER, ref=at)
        return {entry["path"]: entry["sha"] for entry in listed} if isinstance(listed, list) else {}

    theirs, usual = parallel(partial(blobs, ref), partial(blobs, context.repository.default_branch))
    return sorted(path for path, sha in theirs.items() if usual.get(path) != sha)[:MOST_NAMED]


def workflow_grounds(context: Context, pins: dict[str, Any]) -> Iterator[Ground]:
    """For a plan that has pinned the workflows which it touches. A person's own token may well be allowed to."""
    if pins.get("workflows") and context.request.source.kind != "terminal":
        text = (
            f"This touches workflows, such as {names(pins['workflows'])}, and GitHub may not let an app do that. "
            "If it refuses, do it on GitHub."
        )
        yield Ground(name="workflows", text=text, against=True)


@contextmanager
def explaining_workflows(touched: Callable[[], object]) -> Iterator[None]:
    """Around a write. GitHub's refusal names the permission, or is a bare 403 or 404, and then `touched` is asked."""
    try:
        yield
    except Problem as problem:
        is_bare = isinstance(problem, Refusal) and problem.status in (403, 404) and not problem.is_lasting
        if _NAMES_THE_PERMISSION.search(problem.cause) or (is_bare and touched()):
            cause = f"GitHub refused, since this touches `{FOLDER}`, which Countersign's token may not change."
            raise Problem("TOUCHES_WORKFLOWS", cause, "Do this one on GitHub.") from problem
        raise


def _among(files: list[Any]) -> list[str]:
    paths = {path for file in files for path in (file["filename"], file.get("previous_filename") or "")}
    return sorted(path for path in paths if path.startswith(f"{FOLDER}/"))[:MOST_NAMED]
