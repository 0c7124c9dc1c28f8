"""A project's own command: a name in the config for a sentence of commands."""

import re
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from core.domain.config_section import Section, fold, mistake, shown
from core.text.references import without_leading_mention

MOST_SHORTCUTS = 200
# These steer the app itself, so they must mean the same in every repository.
CONTROL_WORDS = ("approve", "reject", "cancel", "stop", "abort", "undo", "status", "help", "config")

_NAME = re.compile(r"[^\W_]\w*(?:[ -]\w+){0,4}")
_LONGEST_NAME = 50
_PLACEHOLDER = re.compile(r"@?\{ ?(?:issue-)?(author|sender) ?\}", re.IGNORECASE)  # label-actions has `{issue-author}`
# Code is matched only to pass over it.
_WORD_IN_BRACES = re.compile(r"`[^`]*`|(?<![$\w/=])(\{\{? ?[A-Za-z][\w.-]{0,30} ?\}\}?)")


class Shortcut(Section):
    do: str = Field(
        min_length=1,
        max_length=20_000,
        description="Its commands, as you would write them in a comment. `{author}` and `{sender}` become mentions.",
    )
    who: Literal["maintainers", "author", "anyone"] = Field(
        "maintainers", description="Who may use it besides maintainers: the thread's author, or anyone."
    )

    @model_validator(mode="before")
    @classmethod
    def _sentence_alone(cls, given: Any) -> Any:
        return {"do": given} if isinstance(given, str) else given

    @field_validator("do")
    @classmethod
    def _without_the_mention(cls, sentence: str) -> str:
        return without_leading_mention(sentence)

    def is_open_to(self, sender: str, author: str | None) -> bool:
        """Whether someone with no say in the repository may use it."""
        is_author = author is not None and sender.lower() == author.lower()
        return self.who == "anyone" or (self.who == "author" and is_author)

    def sentence(self, sender: str, author: str | None) -> str:
        """With its placeholders filled in. GitHub calls the author of a deleted account "ghost"."""
        logins = {"sender": sender, "author": author or "ghost"}
        return _PLACEHOLDER.sub(lambda found: f"@{logins[found[1].lower()]}", self.do)

    def unknown_placeholders(self) -> list[str]:
        """What looks like a placeholder, and would be posted as typed."""
        found = dict.fromkeys(_WORD_IN_BRACES.findall(self.do))
        return [typed for typed in found if typed and not _PLACEHOLDER.fullmatch(typed)]


def named(shortcuts: dict[str, Shortcut]) -> dict[str, Shortcut]:
    """The shortcuts under their names without a slash. Raises a mistake for a name that cannot be used."""
    by_name: dict[str, Shortcut] = {}
    taken: dict[str, str] = {}
    for typed, shortcut in shortcuts.items():
        name = typed.removeprefix("/")
        if len(name) > _LONGEST_NAME or not _NAME.fullmatch(name):
            fix = f"Use up to five words of letters and digits, and {_LONGEST_NAME} characters at most."
            raise mistake(f"{shown(typed)} cannot be the name of a shortcut.", fix, typed)
        if fold(name) in CONTROL_WORDS or name.lower().split()[0] in ("approve", "reject", "cancel"):
            raise mistake(f"{shown(typed)} is a word that controls the app.", "Give the shortcut another name.", typed)
        if fold(name) in taken:
            cause = f"{shown(typed)} and {shown(taken[fold(name)])} are the same name."
            raise mistake(cause, "Keep one of the two.", typed)
        taken[fold(name)] = typed
        by_name[name] = shortcut
    return by_name
