"""From a list of edits to what becomes of each file: changed, made, renamed or deleted."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from core.text.outbound import code
from core.text.secrets import REDACTED, holds_credential
from core.tools.arguments import invalid, refused
from core.tools.builtin.repository import Path
from core.tools.declare import Verbatim
from core.tools.diff import unified
from core.tools.edits import appended, replaced, rewritten
from core.tools.file_paths import checked_path
from core.tools.shape import redact_lines
from core.tools.show import block

Content = Annotated[Verbatim, Field(max_length=1_000_000)]


class Edit(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    path: Path
    old: Content | None = None
    new: Content | None = None
    append: Content | None = None
    rename_to: Path | None = None
    delete: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: object) -> object:
        """Models fill in optional arguments. An empty `new` beside a rename, say, must not empty the file."""
        if not isinstance(given, dict):
            return given
        blank = ["append", "rename_to"]
        if any(given.get(name) for name in ("append", "rename_to", "delete")) and not given.get("old"):
            blank += ["old", "new"]
        return {name: value for name, value in given.items() if name not in blank or value != ""}

    @model_validator(mode="after")
    def _says_what_to_do(self) -> Self:
        if self.delete and (self.changes_text or self.old or self.rename_to):
            raise ValueError("delete stands alone")
        if self.append and (self.old or self.new is not None):
            raise ValueError("append takes neither old nor new")
        if self.new is None and (self.old or not self.needs_the_file):
            raise ValueError("give new, append, rename_to or delete")
        return self

    @property
    def changes_text(self) -> bool:
        return self.new is not None or bool(self.append)

    @property
    def needs_the_file(self) -> bool:
        return bool(self.append or self.rename_to or self.delete)

    @property
    def paths(self) -> list[str]:
        return [self.path, self.rename_to] if self.rename_to else [self.path]

    def checked(self) -> "Edit":
        """With paths that the app may write to."""
        rename_to = checked_path(self.rename_to) if self.rename_to else None
        return self.model_copy(update={"path": checked_path(self.path), "rename_to": rename_to})

    def applied(self, text: str | None) -> str:
        if self.append:
            return appended(text or "", self.append)
        assert self.new is not None
        if self.old:
            return replaced(self.path, text or "", self.old, self.new)
        return rewritten(text, self.new) if text else self.new


@dataclass(frozen=True)
class Change:
    """One file. Its text is read only if it is edited, so that any file can be renamed or deleted."""

    origin: str | None  # its path before. None: it is new
    path: str | None  # its path afterwards. None: it is deleted
    before: str | None = None
    after: str | None = None  # None: its content is not touched

    @property
    def is_edit_in_place(self) -> bool:
        return self.origin == self.path

    @property
    def heading(self) -> str:
        if self.path is None:
            return f"{code(self.origin or '')} (deleted)"
        if self.origin is None:
            return f"{code(self.path)} (new)"
        return code(self.path) if self.is_edit_in_place else f"{code(self.path)} (renamed from {code(self.origin)})"

    def shown(self) -> str:
        """For an approver. Raises a Problem if the change could not be shown as it is."""
        if self.after is None:
            return self.heading
        before = self.before or ""
        name = code(self.path or "")
        patch = unified(before, self.after)
        if holds_credential("\n".join(row[1:] for row in patch.split("\n") if row.startswith("+"))):
            raise refused(f"A changed line of {name} holds what looks like a credential.", "Take it out.")
        if self.after.count(REDACTED) > before.count(REDACTED) and holds_credential(before):
            raise invalid(f"`{REDACTED}` would replace a value in {name} that you were not shown.", "Edit around it.")
        return f"{self.heading}\n\n{block(redact_lines(patch), 'diff')}"


def changes_from(edits: Iterable[Edit], existing: Collection[str], read: Callable[[str], str]) -> list[Change]:
    """Apply the edits in order. `existing` are those of their paths that hold a file, and `read` gives its text."""
    files = {path: Change(path, path) for path in existing}
    for edit in edits:
        if edit.needs_the_file and edit.path not in files:
            cause = f"There is no file {code(edit.path)} to append to, rename or delete."
            raise invalid(cause, "Check its path on that branch.")
        if edit.changes_text:
            unused = edit.path in existing and all(file.origin != edit.path for file in files.values())
            blank = Change(edit.path if unused else None, edit.path)  # written anew where one was deleted
            files[edit.path] = _edited(files.get(edit.path, blank), edit, read)
        if edit.delete:
            del files[edit.path]
        elif edit.rename_to and edit.rename_to != edit.path:
            if edit.rename_to in files:
                raise invalid(f"{code(edit.rename_to)} already exists.", "Choose another name, or delete it first.")
            files[edit.rename_to] = replace(files.pop(edit.path), path=edit.rename_to)
    kept = {file.origin for file in files.values()}
    deleted = [Change(path, None) for path in existing if path not in kept]
    return [*(file for file in files.values() if not file.is_edit_in_place or file.after is not None), *deleted]


def _edited(file: Change, edit: Edit, read: Callable[[str], str]) -> Change:
    before = file.before
    if before is None and file.origin is not None:
        before = read(file.origin)
    after = edit.applied(before if file.after is None else file.after)
    return replace(file, before=before, after=None if after == before else after)
