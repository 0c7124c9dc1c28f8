"""What a file is for, going by its path alone."""

import re
from enum import IntEnum


class FileKind(IntEnum):
    """In the order in which someone who looks for code wants them."""

    SOURCE = 0
    SETTINGS = 1  # and data
    TEST = 2
    DOCS = 3  # and examples
    BORROWED = 4  # vendored or generated


_BORROWED = re.compile(
    r"(^|/)(_?vendor(ed)?|node_modules|third[_-]?party|3rdparty|dist|_*generated_*|__snapshots__)/"
    r"|(\.lock|-lock\.(json|yaml)|go\.sum|\.min\.(js|css)|\.map|\.snap|\.svg|\.pb\.\w+|_pb2\.pyi?|[._]generated\.\w+)$"
)
_TEST = re.compile(
    r"(^|/)(_*tests?_*|specs?|e2e|test[_-]?(data|suite)|_*fixtures_*|__mocks__|[^/]+[._-][Tt]ests?)/"
    r"|(^|/)tests?[._-][^/]*$|[._-](tests?|spec)\.[^/]*$|[a-z]Tests?\.\w+$"
)
_DOCS = re.compile(
    r"(^|/)(docs?|documentation|\w*bench(es|marks?)?)/|^([^/]+/)?(examples?|samples?|demos?|tutorials?)/"
    r"|\.(mdx?|markdown|rst|adoc|rdoc|txt|ipynb|pot?)$"
    r"|(^|/)(readme|changelog|changes|history|news|authors|licen[cs]e|notice|copying)$",
    re.IGNORECASE,
)
_SETTINGS = re.compile(
    r"\.(jsonl?|ya?ml|toml|ini|cfg|conf|xml|csv|tsv|properties|mod|\w*proj|sln|gradle|cmake|m4|am|in|d\.ts)$|(^|/)\."
)


def kind_of(path: str) -> FileKind:
    if _BORROWED.search(path):
        return FileKind.BORROWED
    if _TEST.search(path):
        return FileKind.TEST
    if _DOCS.search(path):
        return FileKind.DOCS
    if _SETTINGS.search(path):
        return FileKind.SETTINGS
    return FileKind.SOURCE
