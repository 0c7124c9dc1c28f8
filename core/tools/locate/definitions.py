"""Where source code defines a name, told by shapes that many languages share. It is a guess, and no parser."""

import re
from collections.abc import Iterator

_KEYWORDS = (
    "def|defp|defmodule|class|func|function|fun|fn|sub|proc|struct|enum|union|interface|protocol|trait|type|module"
    "|object|record|macro_rules!|define"
)
_STATEMENTS = r"(?:if|else|for|foreach|while|switch|catch|return|match|new|await|throw|with|using)\b"
_NAME = r"([A-Za-z_$][\w$]{2,80}+)"
# Every repeat is bounded or never gives back, so the time is linear. A match starts with the line end before it.
_DEFINITION = re.compile(
    r"\n(?:"
    # At the top level: `LIMIT = 3`, `export const limit = 3`.
    rf"(?:(?:export|pub|const|static|let|var|val) ){{0,3}}+{_NAME}(?::[^=\n]{{1,80}}+| ?)=(?!=)"
    r"|[ \t]*+(?:"
    # After a keyword: `pub async fn name`, `func (r *Reader) Name`, `def self.name`.
    rf"(?:[a-z()]{{1,12}}+ |#){{0,4}}?(?:{_KEYWORDS})[ *]{{1,3}}+(?:\([^()\n]{{1,80}}+\) |\w{{1,40}}+\.)?{_NAME}"
    # Before its parameters and a brace: `static int *name(int a) {`, `async name(a): Result {`.
    rf"|(?!{_STATEMENTS})(?:[\w<>\[\],.?]{{1,80}}+(?:[ *&]{{1,3}}+|::)){{0,7}}+{_NAME}"
    r" ?\([^;(){}]{0,400}+\)[^;(){}=\n]{0,80}+\s{0,40}+\{"
    # A function as a value: `res.name = function`, `name: (a) =>`.
    rf"|(?:[\w$]{{1,40}}+[. ]){{0,3}}?{_NAME} ?[=:] ?(?:async )?(?:function\b|\([^()\n]{{0,200}}+\) ?=>)"
    r"))",
    re.ASCII,
)


def defined_in(text: str) -> list[str]:
    return ["".join(groups) for groups in _DEFINITION.findall(f"\n{text}")]


def definition_lines(text: str) -> Iterator[tuple[str, int]]:
    """Each name that is defined, with the number of its line."""
    text = f"\n{text}"
    number = 0
    counted_to = 0
    for found in _DEFINITION.finditer(text):
        number += text.count("\n", counted_to, found.start() + 1)
        counted_to = found.start() + 1
        yield "".join(found.groups("")), number
