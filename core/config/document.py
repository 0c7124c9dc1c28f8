"""Read untrusted YAML into plain data, within limits, and remember the line of each value.

Every scalar but null stays a string, for the schema to convert: a label named `no` or `1.10` keeps its spelling.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import yaml

from core.domain.config_section import Place, fold, shown
from core.errors import Problem

MAX_BYTES = 128 * 1024
MAX_DEPTH = 16
MAX_VALUES = 10_000
GROWTH = 4  # how many times its largest size a file may have once aliases are expanded

_USUAL_HINT = "Indent with spaces, not tabs; close each bracket; quote text that holds `: ` or starts with `*` or `@`."
# What pasting from a web page leaves behind.
_HINTS = {
    b"```yaml": "Remove the Markdown fence around the text.",
    b"```yml": "Remove the Markdown fence around the text.",
    "\N{NO-BREAK SPACE}".encode(): "Replace the file's no-break spaces with ordinary ones.",
}
_NUMBER = re.compile(r" +#\d")
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass
class Document:
    """One YAML file. It is read once, and can then say on which line a value stands."""

    name: str  # as errors show it
    spelling: Callable[[object], str] = fold  # keys that this makes equal are the same key
    max_bytes: int = MAX_BYTES
    max_values: int = MAX_VALUES
    lines: dict[tuple[str, ...], int] = field(default_factory=dict)  # by the folded keys that lead to a value
    values: int = 0  # read so far
    characters: int = 0  # read so far
    source: list[str] = field(default_factory=list)  # the file's lines
    cut_short: list[tuple[str, ...]] = field(default_factory=list)  # values before a `#12` that YAML took for a comment

    def read(self, data: bytes) -> Any:
        if len(data) > self.max_bytes:
            raise self.problem(None, f"The file is larger than {self.max_bytes // 1024} KB.", "Shorten it.")
        try:
            self._scan(data)
            root = yaml.compose(data, _Loader)
        except yaml.MarkedYAMLError as error:
            cause = f"This is not valid YAML: {shown(error.problem)}."
            fix = next((hint for sign, hint in _HINTS.items() if sign in data), _USUAL_HINT)
            line = error.problem_mark.line + 1 if error.problem_mark else None
            raise self.problem(line, cause, fix) from None
        except yaml.reader.ReaderError as error:
            line = data.count(b"\n", 0, error.position) + 1
            raise self.problem(line, "This is not plain UTF-8 text.", "Save the file as UTF-8.") from None
        if root is None:
            return {}
        self.source = data.decode(errors="replace").splitlines()
        return self._value(root, (), 0) or {}

    def line_of(self, place: Place) -> int | None:
        """The line of that value, or of the nearest one around it."""
        keys = tuple(map(self.spelling, place))
        while keys and keys not in self.lines:
            keys = keys[:-1]
        return self.lines.get(keys)

    def problem(self, line: int | None, cause: str, fix: str) -> Problem:
        where = f"{self.name}, line {line}" if line else self.name
        return Problem("CONFIG_INVALID", f"{where}: {cause}", fix)

    def _scan(self, data: bytes) -> None:
        """Refuse tags and deep nesting. This comes first, since `yaml.compose` recurses and could exhaust the stack."""
        depth = 0
        for event in yaml.parse(data, _Loader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            line = event.start_mark.line + 1 if event.start_mark else 1
            self._check_depth(depth, line)
            if getattr(event, "tag", None):
                fix = "Put quotes around text that starts with `!`."
                raise self.problem(line, "YAML tags are not supported.", fix)

    def _check_depth(self, depth: int, line: int) -> None:
        if depth > MAX_DEPTH:
            raise self.problem(line, f"This is nested more than {MAX_DEPTH} deep.", "Flatten it.")

    def _value(self, node: yaml.Node, place: tuple[str, ...], depth: int) -> Any:
        line = node.start_mark.line + 1
        self.lines.setdefault(place, line)
        self._check_depth(depth, line)
        self.values += 1
        self.characters += len(node.value)
        max_characters = GROWTH * self.max_bytes
        if self.values > self.max_values or self.characters > max_characters:
            cause = f"The file exceeds {self.max_values:,} values or {max_characters // 1024} KB, counting any aliases."
            raise self.problem(line, cause, "Shorten it, or use fewer aliases.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, str(index)), depth + 1) for index, item in enumerate(node.value)]
        if self._ends_before_a_number(node):
            self.cut_short.append(place)
        return None if node.tag.endswith(":null") else node.value.strip()

    def _ends_before_a_number(self, node: yaml.Node) -> bool:
        end = node.end_mark
        if getattr(node, "style", None) or end.line >= len(self.source):  # quotes show where a value ends
            return False
        return _NUMBER.match(self.source[end.line], end.column) is not None

    def _mapping(self, node: yaml.MappingNode, place: tuple[str, ...], depth: int) -> dict[str, Any]:
        own: dict[str, tuple[str, Any]] = {}  # by folded key: the key as it was typed, and its value
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise self.problem(line, "A key must be a plain name.", "Put quotes around text that starts with `{`.")
            if key.value[:1].isspace():  # it looks indented, but YAML reads it at the outer level
                raise self.problem(line, "This line is indented with no-break spaces.", "Use ordinary ones.")
            self.characters += len(key.value)
            name = self.spelling(key.value)
            if name in own:
                cause = f"{shown(key.value)} is already set on line {self.lines[*place, name]}."
                raise self.problem(line, cause, "Keep one of the two.")
            self.lines[*place, name] = line
            own[name] = key.value, self._value(value, (*place, name), depth)
        # YAML's `<<` brings in the keys of another mapping, or of several, unless they are set here.
        _, merged = own.pop("<<", ("", []))
        sources = merged if isinstance(merged, list) else [merged]
        for inherited in sources:
            if not isinstance(inherited, dict):
                raise self.problem(self.lines[*place, "<<"], "`<<` can only merge keys.", "Point it at a mapping.")
            for name, item in inherited.items():
                own.setdefault(self.spelling(name), (name, item))
        return dict(own.values())
