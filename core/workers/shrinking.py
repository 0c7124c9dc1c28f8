"""Old results of reads, cut short in what a model is sent. The stored conversation keeps them whole.

A provider's prompt cache holds only up to the first byte that changed. So results are not cut one by one as they age,
but many at once, and between two such steps a conversation only grows at its end. What is cut follows from the
messages alone, and so is the same in any process, for any stored conversation.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeGuard

from pydantic_ai import ModelMessage, ModelRequest, ToolReturnPart

from core.tools.catalog import tools
from core.tools.declare import Read

# All in characters.
CUT_ABOVE = 40_000  # of results that are whole, besides the latest turn's
CUT_DOWN_TO = 16_000
_START_KEPT = 300
_WORTH_CUTTING = 1_000
CUT = "[The rest of this old result is cut. Call the tool again if you need it.]"


def shrunk(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    first_whole = _first_whole(messages)
    return [*map(_cut, messages[:first_whole]), *messages[first_whole:]]


def _first_whole(messages: Sequence[ModelMessage]) -> int:
    """Goes through the conversation as it grew, taking each step where it was taken then."""
    first_whole = 0
    whole: deque[tuple[int, int]] = deque()  # each turn's position, and the size of its results
    total = 0
    for position, message in enumerate(messages):
        if not isinstance(message, ModelRequest):
            continue
        if total > CUT_ABOVE:
            while total > CUT_DOWN_TO and len(whole) > 1:  # what was read two turns ago is often about to be edited
                oldest, oldest_size = whole.popleft()
                total -= oldest_size
                first_whole = oldest + 1
        size = sum(len(part.model_response_str()) for part in message.parts if _is_long_read(part))
        whole.append((position, size))
        total += size
    return first_whole


def _cut(message: ModelMessage) -> ModelMessage:
    if not isinstance(message, ModelRequest):
        return message
    return replace(message, parts=[_start_of(part) if _is_long_read(part) else part for part in message.parts])


def _start_of(result: ToolReturnPart) -> ToolReturnPart:
    return replace(result, content=f"{result.model_response_str()[:_START_KEPT]}\n{CUT}")


def _is_long_read(part: object) -> TypeGuard[ToolReturnPart]:
    """Only a read can be made again. A write's outcome and a specialist's report stay whole."""
    if not isinstance(part, ToolReturnPart):
        return False
    tool = tools().get(part.tool_name)
    return tool is not None and issubclass(tool, Read) and len(part.model_response_str()) > _WORTH_CUTTING
