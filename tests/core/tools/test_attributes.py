"""`.gitattributes`, read as Git reads it."""

import pytest

from core.tools.cherry_pick.attributes import not_merged_by_lines
from core.tools.git_trees import blob_id
from tests.core.tools.histories import as_tree

PATHS = ["a.lock", "src/a.lock", "src/deep/b c.txt"]
CASES = [
    ("*.lock binary", "", ["a.lock", "src/a.lock"]),
    ("/a.lock -merge\r\n# *.txt -merge", "", ["a.lock"]),
    ("src/* merge=ours", "", ["src/a.lock"]),
    ("src/** merge=binary", "*.lock merge", ["src/deep/b c.txt"]),
    ("src binary\nsrc/ binary\n* -text -diff", "", []),
    ('"b c.txt" binary\n*.lock merge=union', "", ["src/deep/b c.txt"]),
    ("[attr]frozen binary\n[attr]loop loop", "/a.lock frozen loop", ["src/a.lock"]),
    ("* binary\n*.lock -binary\n*.txt !merge", "", []),
]


@pytest.mark.parametrize(("top", "inner", "expected"), CASES)
def test_which_files_are_not_merged_by_lines(top, inner, expected):
    files = {".gitattributes": top.encode(), "src/.gitattributes": inner.encode()}
    contents = {blob_id(content): content for content in files.values()}
    found = not_merged_by_lines(PATHS, as_tree(files), lambda wanted: [contents[file.sha] for file in wanted])
    assert sorted(found) == expected
