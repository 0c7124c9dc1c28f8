"""With `slash_commands: true`, a line such as `/kind bug` counts as if the app were mentioned before it."""

import re
from collections.abc import Mapping

from core.commands.grammar import Scene, read_comment
from core.domain.shortcut import Shortcut
from core.errors import Problem
from core.text.mention import Addressed, dictated_text, find_request
from core.text.slash_lines import SLASH_LINE

MOST_LINES = 30  # what follows further ones counts as other words

_A_FEW_WORDS = re.compile(r"(?:[ \t]+\S+){0,3}[ \t]*")
# In Prow these review the code. Here they must neither decide an approval nor get an answer each time.
_LEFT_TO_OTHERS = ("approve", "reject", "lgtm")


def find_slash_request(body: str, handle: str, shortcuts: Mapping[str, Shortcut] | None) -> Addressed | None:
    """Like `find_request`. A line that is no command of ours is another bot's, or a path, and asks nothing.

    Where the shortcuts are not known, any line may be one.
    """
    is_mentioned = find_request(body, handle) is not None
    dictated = dictated_text(body, handle)

    def addressed(found: re.Match[str]) -> str:
        if found.start() in dictated:
            return found[0]
        if _is_ours(found["verb"], found["line"], shortcuts):
            return f"@{handle} {found['line']}"
        is_for_another_bot = not is_mentioned and _A_FEW_WORDS.fullmatch(found["rest"] or "")
        return "" if is_for_another_bot else found[0]

    return find_request(SLASH_LINE.sub(addressed, body, count=MOST_LINES), handle)


def _is_ours(verb: str, line: str, shortcuts: Mapping[str, Shortcut] | None) -> bool:
    """A command that we know by its first word is ours, so that a slip in the rest gets an answer."""
    if verb.lower() in _LEFT_TO_OTHERS and verb.lower() not in (shortcuts or {}):
        return False
    if shortcuts is None:
        return True
    scene = Scene(1, True, sender="sender", author="author", labels=list, has_model=False, shortcuts=shortcuts)
    attempts = (line, f"/{verb}", f"/{verb} word", f"/{verb} @someone")
    try:
        return any(read_comment(words, [0], scene) for words in attempts)
    except Problem:  # it is a command, which cannot apply without the thread and its labels
        return True
