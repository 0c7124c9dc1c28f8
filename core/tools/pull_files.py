"""A pull request's patches in pages, and the note on the files that a run has not read."""

from typing import Any

from core.tools.changed import MOST_LISTED, Changed
from core.tools.context import Context
from core.tools.patches import Kind, file_pages, reading_order
from core.tools.show import names

UNREAD = "Not read, or not whole, in #{}:"  # opens the note on a pull request's files
_UNREAD_NAMED = 40  # files, in one result


def page_of_files(context: Context, number: int, page: int) -> dict[str, Any]:
    """One page of a pull request's patches. The receipt names the files that no page has shown so far."""
    with context.files_lock:
        changed = context.files.setdefault(number, Changed(context.api, number))
        furthest = max([page, *context.findings.pages.get(number, ())])

        def is_enough(listed: list[Any]) -> bool:
            """Source comes first, so once it fills the pages so far, no file further down the list can change them."""
            source = [file for file in listed if reading_order(file) == Kind.SOURCE]
            return len(file_pages(source)) > furthest

        files = changed.until(is_enough)
        pages = file_pages(files)
        total = changed.total
        unlisted = total - len(files)
        read = context.findings.pages.setdefault(number, [])
        read.append(page)
        unread = _unread_paths(pages, read)
        drop_unread_note(context, number)
        if unread:
            count = f"{len(unread) + unlisted:,} of {total:,} files"
            context.note(f"{UNREAD.format(number)} {count}, such as {names(unread[:5])}.")
        if len(files) >= MOST_LISTED:
            context.note(f"GitHub lists only the first {MOST_LISTED:,} files of #{number}.")
        end = f"{len(pages)}, and further ones for {unlisted:,} more files" if changed.more else str(len(pages))
    result: dict[str, Any] = {"items": pages[page - 1] if page <= len(pages) else []}
    if page < len(pages):
        result["more"] = f"There is more: list_pull_request_files has pages {page + 1} to {end}."
        result["not_read"] = unread[:_UNREAD_NAMED]
    return result


def drop_unread_note(context: Context, number: int) -> None:
    """The one that an earlier page left."""
    opening = UNREAD.format(number)
    context.findings.notes[:] = [note for note in context.findings.notes if not note.startswith(opening)]


def _unread_paths(pages: list[list[dict[str, Any]]], read: list[int]) -> list[str]:
    """The files that are on a page which was not read, or that have no patch."""
    paths = []
    for number, files in enumerate(pages, 1):
        paths += [file["path"] for file in files if number not in read or "patch" not in file]
    return list(dict.fromkeys(paths))
