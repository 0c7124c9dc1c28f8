"""Tells the grammar where a request was made."""

from collections.abc import Callable, Mapping, Sequence

from core.commands.grammar import Scene
from core.domain.request import Request
from core.domain.shortcut import Shortcut


def scene_of(
    request: Request,
    labels: Callable[[], Sequence[str]],
    has_model: bool = True,
    shortcuts: Mapping[str, Shortcut] | None = None,
) -> Scene:
    thread = request.thread
    return Scene(
        number=thread.number if thread and thread.kind != "discussion" else None,
        is_pull=thread is not None and thread.kind == "pull",
        sender=request.sender,
        author=thread.author if thread else None,
        labels=labels,
        has_model=has_model,
        shortcuts=shortcuts or {},
        repository_url=request.repository.url,
        thread_labels=thread.labels if thread else (),
    )
