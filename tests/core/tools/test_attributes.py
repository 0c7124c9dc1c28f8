"""`.gitattributes`, read as Git reads it."""

import pytest

from core.tools.git_attributes import values_of
from core.tools.git_trees import blob_id
from tests.core.tools.histories import Author, Git, History, as_tree, our_tree
from tests.core.tools.test_cherry_pick import needs_git

PATHS = ["a.lock", "src/a.lock", "src/deep/b c.txt"]
CASES = [
    ("*.lock binary", "", [False, False, None]),
    ("/a.lock -merge\r\n# *.txt -merge", "", [False, None, None]),
    ("src/* merge=ours", "", [None, "ours", None]),
    ("src/** merge=binary", "*.lock merge", [None, True, "binary"]),
    ("src binary\nsrc/ binary\n* -text -diff", "", [None, None, None]),
    ('"b c.txt" binary\n*.lock merge=union', "", ["union", "union", False]),
    ("[attr]frozen binary\n[attr]loop loop", "/a.lock frozen loop", [None, False, None]),
    ("* binary\n*.lock -binary\n*.txt !merge", "", [None, None, None]),
]


@pytest.mark.parametrize(("top", "inner", "expected"), CASES)
def test_the_last_word_on_an_attribute_counts(top, inner, expected):
    files = {".gitattributes": top.encode(), "src/.gitattributes": inner.encode()}
    contents = {blob_id(content): content for content in files.values()}
    found = values_of("merge", PATHS, as_tree(files), lambda wanted: [contents[file.sha] for file in wanted])
    assert [found.get(path) for path in PATHS] == expected


def union_history(seed):
    """A hundred short files that both sides edit several times, so that most have conflicts."""
    author = Author(seed)
    before, after, target = ({".gitattributes": b"* merge=union\n"} for _ in range(3))
    for name in map(str, range(100)):
        text = b"".join(author.lines(author.dice.randint(2, 20), author.dice.choice([b"\n", b"\n", b"\r\n"])))
        before[name] = text.rstrip() if author.dice.random() < 0.2 else text
        after[name] = author.edit(author.edit(before[name]))
        target[name] = author.edit(author.edit(before[name]))
    return History(seed, "cherry-pick", before, after, target)


@needs_git
def test_a_union_is_the_one_that_git_makes(tmp_path):
    cases = [union_history(seed) for seed in range(4)]
    git = Git(tmp_path)
    git.store_histories(cases)
    for case in cases:
        assert our_tree(case) == git.tree(case)
