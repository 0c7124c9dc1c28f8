"""From a model's or a command's call to a result or a plan. What holds for every tool is enforced here."""

import json
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_snake

from core.text.inbound import without_invisible
from core.text.invisible import reveal
from core.text.outbound import code
from core.text.secrets import holds_credential, redact
from core.tools.arguments import invalid, refused
from core.tools.catalog import definition, tools
from core.tools.context import Context
from core.tools.declare import ONE_LINE, POSTED, VERBATIM, Plan, Read, Write
from core.tools.shape import clip

RESULT_LIMIT = 80_000  # characters that one read may hand to a model
SHOWN_LIMIT = 60_000  # bytes of title and preview; a check run's summary holds 65,535
PROSE_LIMIT = 56_000  # bytes of one post, which leaves room for the rest of its preview

# Arguments that models know from GitHub's API. The first kind is refused, and the second is taken for `number`.
_ELSEWHERE = {"owner", "repo", "repository", "org", "organization"}
_NUMBERS = {"issue_number", "pull_number", "discussion_number"}


def parse(name: str, arguments: Mapping[str, Any]) -> Read | Write:
    tool = tools().get(name) or tools().get(to_snake(name))
    if tool is None:
        nearest = get_close_matches(name[:100], tools(), n=1, cutoff=0)[0]
        raise invalid(f"There is no tool {_quoted(name)}.", f"The nearest is `{nearest}`.")
    if not isinstance(arguments, Mapping):
        raise invalid(f"The arguments of `{tool.tool_name}` are not an object.", "Give them by name.")
    given = _snake_case(arguments, tool)
    undeclared = given.keys() - _fields(tool).keys()
    if undeclared & _ELSEWHERE:
        raise refused("A tool cannot be pointed at another repository.", "Leave out the owner and the repository.")
    try:
        return tool.model_validate(given)
    except ValidationError as error:
        faults = []
        for fault in error.errors()[:5]:
            place = ".".join(map(str, fault["loc"]))
            faults.append(f"{_quoted(place)}: {fault['msg']}")
        fix = "Correct that and try again."
        if undeclared:
            known = ", ".join(definition(tool.tool_name)["parameters"]["properties"]) or "none"
            fix += f" Its arguments are: {known}."
        raise invalid(f"Bad arguments for `{tool.tool_name}`. {'; '.join(faults)}.", fix) from None


def _quoted(name: str) -> str:
    return code(redact(name)[:100])


def _snake_case(value: Any, model: type[BaseModel]) -> Any:
    """Respell the keys that name fields, and no others: a workflow's inputs keep their case. Null means not given."""
    if isinstance(value, list):
        return [_snake_case(each, model) if isinstance(each, Mapping) else each for each in value]
    if not isinstance(value, Mapping):
        return value
    respelt: dict[str, Any] = {}
    fields = _fields(model)
    for key, each in value.items():
        name = key if key in fields else to_snake(str(key))
        if name in _NUMBERS and name not in fields:
            name = "number"
        if name in respelt and respelt[name] != each:
            raise invalid(f"{_quoted(name)} is given twice, in two spellings.", "Give it once.")
        nested = name in fields and fields[name].nested
        if each is not None:
            respelt[name] = _snake_case(each, nested) if nested else each
    return respelt


class _Field(NamedTuple):
    nested: type[BaseModel] | None = None
    marker: str | None = None  # of free text


@cache
def _fields(model: type[BaseModel]) -> dict[str, _Field]:
    """What each field's annotation holds, however deep in it."""
    fields = {}
    for name, field in model.model_fields.items():
        parts: list[Any] = [field.annotation, *field.metadata]
        for part in parts:  # the list grows as it is read, until every nested type has been opened
            parts.extend(get_args(part))
        nested = next((part for part in parts if isinstance(part, type(BaseModel))), None)
        marker = next((part for part in parts if part in (POSTED, ONE_LINE, VERBATIM)), None)
        fields[name] = _Field(nested, marker)
    return fields


def _on_free_text(model: BaseModel, change: Callable[[str, str], str | None]) -> dict[str, Any]:
    """A call's arguments, with each free text changed according to its marker. None leaves it out."""

    def visit(value: Any, plain: Any, marker: str | None) -> Any:
        """`plain` is the value as JSON, which is kept wherever there is no free text."""
        if isinstance(value, BaseModel):
            return _on_free_text(value, change)
        if isinstance(value, list | tuple):
            items = [visit(item, plain_item, marker) for item, plain_item in zip(value, plain, strict=True)]
            return [item for item in items if item is not None]
        if isinstance(value, dict):
            return {key: visit(each, plain[str(key)], marker) for key, each in value.items()}
        return change(marker, value) if marker and isinstance(value, str) else plain

    changed = {}
    for name, plain in model.model_dump(mode="json", exclude_none=True).items():
        field = _fields(type(model)).get(name, _Field())
        value = visit(getattr(model, name), plain, field.marker)
        if value is not None:
            changed[name] = value
    return changed


def _strings(value: Any) -> list[str]:
    """Every string in a value, at any depth, keys too."""
    parts = [value]
    for part in parts:
        if isinstance(part, dict):
            parts += [*part, *part.values()]
        elif isinstance(part, (list, tuple, set)):
            parts += part
    return [part for part in parts if isinstance(part, str)]


def _cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {_cleaned(key, clean): _cleaned(each, clean) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_cleaned(each, clean) for each in value]
    return clean(value) if isinstance(value, str) else value


def run_read(tool: Read, context: Context) -> str:
    if tool.non_public:
        context.findings.sealed = True
    # Each string is cleaned before JSON's escapes can hide where a credential begins.
    result = _cleaned(tool.read(context.for_read_tool()), lambda text: reveal(redact(text).replace("\r\n", "\n")))
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, separators=(",", ":"))
    if len(text) <= RESULT_LIMIT:
        return text
    context.note(f"A result of `{tool.tool_name}` was too long, and its end was not read.")
    return clip(text, RESULT_LIMIT)


def prepare(tool: Write, context: Context) -> Plan:
    """Check a write and say what it would do. The plan's arguments are exactly what will be sent."""

    def defuse(marker: str, text: str) -> str:
        if marker == POSTED:
            return _post(text, context, tool.is_release_notes)
        if marker == ONE_LINE:
            return context.inert_line(without_invisible(" ".join(text.split())))
        return text

    _refuse_credentials(tool.model_dump())
    if any(field.marker or field.nested for field in _fields(type(tool)).values()):
        defused = _on_free_text(tool, defuse)
        _refuse_credentials(defused)  # dropping hidden text can join the halves of one
        tool = _rebuilt(type(tool), defused)
    plan = tool.plan(context)
    size = len(plan.title.encode()) + len(plan.preview.encode())
    if size > SHOWN_LIMIT:
        raise refused(
            f"This proposal takes {size:,} bytes to show, and an approver can be shown {SHOWN_LIMIT:,}.",
            "Split it into smaller ones.",
        )
    # The arguments hold no credential, but what they replace may.
    plan.preview = redact(plan.preview)
    plan.pins = _cleaned(plan.pins, redact)
    return plan


def _rebuilt(tool: type[Write], arguments: dict[str, Any]) -> Write:
    try:
        return tool.model_validate(arguments)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"With hidden text and mentions taken out, `{first['loc'][0]}` is not valid: {first['msg']}."
        raise invalid(cause, "Write it as plain text.") from None


def _refuse_credentials(arguments: dict[str, Any]) -> None:
    for text in _strings(arguments):
        if holds_credential(text):
            raise refused(
                "This write holds what looks like a credential.", "Leave it out, and revoke it if it is real."
            )
        if text != text.encode(errors="replace").decode():
            raise invalid("This write holds half of a Unicode character.", "Send valid text.")


def _post(text: str, context: Context, is_release_notes: bool) -> str:
    """Inert, and short enough to show with its invisible characters spelt out."""
    limit = PROSE_LIMIT
    while True:
        post = context.inert(text, limit, is_release_notes)
        shown_size = len(reveal(post).encode())
        if shown_size <= PROSE_LIMIT:
            return post
        # Cut it by the share that is too much, and a little more.
        size = min(limit, len(post.encode()))
        limit = size * PROSE_LIMIT // shown_size - 100


def without_prose(plan: Plan) -> dict[str, Any]:
    """A plan's arguments with all free text left out."""
    return _on_free_text(tools()[plan.tool].model_validate(plan.arguments), lambda marker, text: None)
