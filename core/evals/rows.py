"""Read a file of rows: JSON Lines or CSV, plain or gzipped."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from core.errors import Problem
from core.text.outbound import code

MOST_CHARACTERS = 500_000_000

Rows = Sequence[Mapping[str, Any]]
Result = tuple[list[dict[str, Any]], dict[str, float]]  # a prediction for each row, and the scores
_Row = TypeVar("_Row", bound=BaseModel)


class _Cell(str):
    """A value from CSV, which has only text. What it stands for depends on its field."""


class _NotJson(Exception):
    """Its argument names the field whose cell should hold JSON."""


def read_rows(path: Path) -> list[dict[str, Any]]:
    """Fields' names are in lower case, and empty lines are left out."""
    try:
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MOST_CHARACTERS + 1)
        if len(text) > MOST_CHARACTERS:
            raise ValueError(f"it has over {MOST_CHARACTERS:,} characters")
        is_json = ".jsonl" in path.name.lower() or text.lstrip().startswith(("{", "["))
        records = _json_records(text) if is_json else _csv_records(text)
        rows = [_named(fields) for fields in records]
        if not rows:
            raise ValueError("it has no rows")
    except (OSError, EOFError, ValueError, zlib.error) as error:
        fix = "Give UTF-8 JSON Lines, or CSV with a header, and end its name in `.gz` if it is gzipped."
        raise Problem("BAD_FILE", f"{code(path.name)} cannot be read: {error}.", fix) from None
    return rows


def shaped(rows: Rows, shape: type[_Row], name: str = "Row") -> list[_Row]:
    """Each row as an instance of `shape`. A bad one is reported by `name` and its number."""
    read = []
    for number, row in enumerate(rows, 1):
        try:
            read.append(shape.model_validate(_decoded(row, shape)))
        except _NotJson as error:
            fix = 'Write it as in `{"labels": ["bug"]}` or `["a", "b"]`, with the quotes doubled as CSV requires.'
            raise Problem("BAD_ROW", f"{name} {number}, `{error}`: it is not valid JSON.", fix) from None
        except ValidationError as error:
            first = error.errors()[0]
            field = first["loc"][0] if first["loc"] else "row"
            raise Problem("BAD_ROW", f"{name} {number}, `{field}`: {first['msg']}.", "Mend that row.") from error
    return read


def means(**series: Sequence[float]) -> dict[str, float]:
    """The mean of each series. An empty series is left out, rather than shown as zero."""
    return {name: sum(values) / len(values) for name, values in series.items() if values}


def _decoded(row: Mapping[str, Any], shape: type[BaseModel]) -> dict[str, Any]:
    """An empty cell is a field that is left out. A list or an object is JSON, and a list may be written `a, b`."""
    values = dict(row)
    for name, field in shape.model_fields.items():
        cell = row.get(name)
        if not isinstance(cell, _Cell):
            continue
        text = cell.strip()
        containers = {get_origin(each) for each in (field.annotation, *get_args(field.annotation))}
        if not text and not field.is_required():
            del values[name]
        elif dict in containers:
            values[name] = _json_cell(name, text or "{}")
        elif list in containers and text.startswith("["):
            values[name] = _json_cell(name, text)
        elif list in containers:
            values[name] = [item.strip() for item in re.split("[,;]", text) if item.strip()]
    return values


def _json_cell(field: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise _NotJson(field) from None


def _named(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name, value in fields:
        key = name.strip().lower()
        if key and key in row:
            raise ValueError(f"two fields are named {code(key)}")
        row[key] = value
    return row


def _json_records(text: str) -> Iterator[list[tuple[str, Any]]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield list(json.loads(line).items())
            except (ValueError, AttributeError, RecursionError):
                raise ValueError(f"line {number} is not one whole JSON object") from None


def _csv_records(text: str) -> Iterator[list[tuple[str, Any]]]:
    csv.field_size_limit(MOST_CHARACTERS)
    first_line = text.lstrip().partition("\n")[0]
    delimiter = max(",;\t", key=first_line.count)  # whichever the header has most of
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        lines = (cells for cells in reader if "".join(cells).strip())
        header = next(lines, [])
        for cells in lines:
            if len(cells) != len(header):
                raise csv.Error(f"{len(cells)} fields, but the header has {len(header)}")
            yield list(zip(header, map(_Cell, cells), strict=True))
    except csv.Error as error:
        raise ValueError(f"at line {reader.line_num}, {error}") from None
