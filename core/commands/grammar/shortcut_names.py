"""Finds a project's own command in the words of one clause."""

import re
from collections.abc import Collection

from core.domain.config_section import fold

_LONGEST = 100  # characters of a name and the words around it
_AROUND_THE_NAME = re.compile(
    r"(?:/|(?:run|use|apply|send|post|reply with) (?:the )?)?(?P<name>.+?)"
    r"(?: saved reply| reply| shortcut)?(?: (?:on )?(?:it|this(?: one| issue| pr| pull request)?))?",
    re.IGNORECASE,
)


def shortcut_in(words: str, names: Collection[str]) -> str | None:
    """Its name as the config spells it. Letter case, hyphens and spaces make no difference."""
    found = _AROUND_THE_NAME.fullmatch(words) if names and len(words) <= _LONGEST else None
    if found is None:
        return None
    spellings = {fold(name): name for name in names}
    return spellings.get(fold(words.removeprefix("/"))) or spellings.get(fold(found["name"]))
