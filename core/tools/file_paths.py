"""Which paths the app may write to in a repository."""

import re
import unicodedata

from core.text.invisible import reveal
from core.tools.arguments import invalid, refused
from core.tools.show import names

# Workflows, the app's own config, and `.github` itself. A spelling with `~` is the short name that Windows gives it.
_BARRED = re.compile(r"(\.github|github~\d)/(workflows|workfl~\d|countersign\.ya?ml|counte~\d\.ya?ml?)(/|$)|\.github$")
_GIT_FOLDER = (".git", "git~1")


def checked_path(given: str) -> str:
    """The path from the repository's root. Raises a Problem if it is barred, or is not a plain path."""
    path = given.removeprefix("./").removeprefix("/")
    parts = _parts_as_checked_out(path)
    if is_barred(path):
        raise refused(f"{names([given])} is a workflow or this app's own config.", "A person must change it.")
    has_odd_part = any(not part or part in _GIT_FOLDER for part in parts)
    has_odd_character = "\\" in path or reveal(path) != path or not path.isprintable()
    if has_odd_part or has_odd_character:
        raise invalid(f"{names([given])} is not a plain path.", "Write it from the root, like `src/app.py`.")
    return path


def is_barred(path: str) -> bool:
    return bool(_BARRED.match("/".join(part for part in _parts_as_checked_out(path) if part)))


def _parts_as_checked_out(path: str) -> list[str]:
    """The path's parts as a checkout on macOS or Windows could take them.

    Those systems ignore case, format characters, a part's trailing dots and spaces, and what follows a colon.
    """
    folded = unicodedata.normalize("NFKC", path).casefold()
    folded = "".join(character for character in folded if unicodedata.category(character) != "Cf")
    return [part.partition(":")[0].rstrip(". ").lstrip() for part in re.split(r"[/\\]", folded)]
