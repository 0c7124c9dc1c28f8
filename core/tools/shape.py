"""GitHub's answers, cut down to what a model needs."""

from collections.abc import Callable
from typing import Any

from core.text.inbound import visible
from core.text.secrets import REDACTED, redact
from core.tools.context import Context

PAGE = 30  # items
EXCERPT = 1_500  # characters of each text in a list, so that a whole page fits in one result
WHOLE = 20_000  # characters of a text that is read by itself


def clip(text: str, limit: int) -> str:
    """Cut a text and say so. Redacting comes first, because half a credential is no longer recognised."""
    text = redact(text)
    return text if len(text) <= limit else f"{text[:limit]}\n[cut: {len(text) - limit} more characters]"


def redact_lines(text: str) -> str:
    """Redact, and keep each line at its number and a patch's signs, even where a key spans many lines."""
    clean = redact(text)
    if clean.count("\n") == text.count("\n"):
        return clean
    kept = set(clean.split("\n"))
    rows = []
    for row in text.split("\n"):
        sign = row[0] if row.startswith(("+", "-", " ")) else ""
        rows.append(row if row in kept else sign + REDACTED)
    return "\n".join(rows)


def pick(item: dict[str, Any], fields: str, limit: int = EXCERPT) -> dict[str, Any]:
    """Keep the named fields that have a value.

    `labels.name` reaches into objects and lists, and is called `labels`. `author=user.login` renames. A `body` is
    Markdown, and loses what a rendered page hides.
    """
    picked = {}
    for field in fields.split():
        name, _, path = field.rpartition("=")
        steps = path.split(".")
        name = name or steps[0]
        value = _reach(item, steps)
        if isinstance(value, str):
            value = clip(visible(value) if name == "body" else value, limit)
        if value is not None and value is not False and value not in ("", []):
            picked[name] = value
    return picked


def _reach(value: Any, steps: list[str]) -> Any:
    if isinstance(value, list):
        return [_reach(each, steps) for each in value]
    return _reach(value.get(steps[0]), steps[1:]) if steps and isinstance(value, dict) else value


def paged(items: list[Any], page: int, more: bool) -> dict[str, Any]:
    result: dict[str, Any] = {"items": items}
    if more:
        result["more"] = f"There is more: ask for page {page + 1}."
    return result


def listing(
    context: Context,
    shape: str | Callable[[Any], Any],
    path: str,
    /,
    *arguments: object,
    page: int,
    under: str | None = None,
    **query: Any,
) -> dict[str, Any]:
    """One page of a list. `shape` is the fields to keep, or a function that returns None to leave an item out."""
    found, more = context.api.page(path, *arguments, per_page=PAGE, page=page, **query)
    if under:
        found = found[under]
    items = [pick(item, shape) if isinstance(shape, str) else shape(item) for item in found]
    return paged([item for item in items if item is not None], page, more)
