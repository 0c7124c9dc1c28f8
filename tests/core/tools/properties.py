"""What must hold of diff positions for any two texts. A fuzzer can call `check_diff` with one string."""

from core.tools.diff import unified
from core.tools.patches import commentable, lines, numbered

SPLIT = "\x00"  # stands between the text before and the text after
PIECES = [
    *["\n", "\n", "\n", "a\n", "b\n", "1\n2\n3\n4\n5\n6\n7\n8\n", "\r\n", "\r", "\f", "\u2028", " ", "+", "-", "x"],
    *["@@ -1 +1 @@", "--- a", "+++ b", "\\ No newline at end of file"],
]


def rows(text):
    return text.removesuffix("\n").split("\n") if text else []


def check_diff(text):
    before, _, after = text.partition(SPLIT)
    old, new, patch = rows(before), rows(after), unified(before, after)
    found = lines(patch)
    assert bool(found) == (before != after)
    for line in found:
        assert line.old is None or old[line.old - 1] == line.text
        assert line.new is None or new[line.new - 1] == line.text

    # The lines that the patch leaves unmentioned are the same on both sides, so it hides no change.
    left, right = {line.old for line in found}, {line.new for line in found}
    assert [row for n, row in enumerate(old, 1) if n not in left] == [r for n, r in enumerate(new, 1) if n not in right]

    for side, shown, size in (("LEFT", left, len(old)), ("RIGHT", right, len(new))):
        for first in range(min(size, 40) + 2):
            for last in (first - 1, first, first + 9):
                whole = first <= last and shown.issuperset(range(first, last + 1))
                assert commentable(patch, side, first, last) == whole
    assert set(numbered(patch).split("\n")) >= {f"{x.new}+{new[x.new - 1]}" for x in found if x.old is None}
    lines(text)  # a text that is no patch at all gives no error
