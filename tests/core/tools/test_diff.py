from hypothesis import given
from hypothesis import strategies as st

from core.text.invisible import reveal
from core.tools.ci_logs.download import KEPT, tail
from core.tools.ci_logs.excerpt import excerpt
from core.tools.diff import unified
from core.tools.patches import commentable, file_pages
from tests.core.tools.conftest import TOKEN, problem
from tests.core.tools.properties import PIECES, SPLIT, check_diff

texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(texts, texts, texts, texts, texts)
def test_diff_positions(start, other_start, shared, end, other_end):
    check_diff(f"{start}{shared}{end}{SPLIT}{other_start}{shared}{other_end}")


def test_a_range_cannot_span_hunks():
    patch = "@@ -1,2 +1,2 @@ def f():\n a\n-b\n+c\n@@ -20 +20,2 @@\n d\n+e"
    assert [commentable(patch, "RIGHT", *ends) for ends in ((1, 2), (20, 21), (2, 20), (3, 3))] == [1, 1, 0, 0]
    assert not commentable(patch, "LEFT", 21, 21)


def test_a_large_repetitive_file_is_compared_or_refused():
    text = "".join(f"{n % 150}\n" for n in range(150_000))
    assert (
        unified(f"{text}a\n{text}", f"{text}b\n{text}")
        == "@@ -149998,7 +149998,7 @@\n 147\n 148\n 149\n-a\n+b\n 0\n 1\n 2\n"
    )
    with problem("REFUSED"):
        unified(f"a\n{text}a\n", f"b\n{text}b\n")


def file(name, rows):
    patch = "\n".join(["@@ -0,0 +1 @@", *(f"+{row}" for row in rows)])
    return {"filename": name, "status": "added", "additions": len(rows), "deletions": 0, "patch": patch}


def test_source_comes_first_and_a_long_patch_is_not_lost():
    files = [file("a.lock", ["x" * 50] * 500), file("b.md", ["x"]), file("tests/c.py", ["x"]), file("z.py", ["x"])]
    pages = file_pages(files, 4_000)
    assert [entry["path"] for entry in pages[0]][:4] == ["z.py", "tests/c.py", "b.md", "a.lock"]
    assert max(sum(len(entry["patch"]) for entry in page) for page in pages) <= 4_000
    shown = "\n".join(entry["patch"] for page in pages for entry in page if entry["path"] == "a.lock")
    assert shown.split("\n") == [f"{n}+{'x' * 50}" for n in range(1, 501)]


def test_a_redacted_key_keeps_the_lines_after_it_at_their_numbers():
    key = ["-----BEGIN RSA PRIVATE KEY-----", "Zm9vYmFy" * 8, "YmF6cXV4" * 8, "-----END RSA PRIVATE KEY-----"]
    patch = file_pages([file("k.py", [*key, "after"])], 4_000)[0][0]["patch"]
    assert patch.endswith("\n5+after") and "Zm9v" not in patch and "YmF6" not in patch


def test_a_log_keeps_its_end_and_the_lines_that_matter():
    log = ["error: from an earlier step", "##[group]Run pytest", *["ok"] * 300, f"\x1b[31mE   KeyError: {TOKEN}\x1b[0m"]
    log += [*["ok"] * 300, "10%\r100%", "##[error]Process completed with exit code 1.", *["cleaning up"] * 100]
    chunks = [b"noise\n" * 10_000] * 50 + [f"2026-01-02T03:04:05.678Z {line}\r\n".encode() for line in log]
    lines = tail(lambda sink: list(map(sink, chunks)))
    assert lines[0] == "[the start of the log is cut]" and sum(map(len, lines)) < KEPT
    shown = excerpt(lines, 20).lines
    assert "E   KeyError: [redacted]" in shown
    assert shown[-2:] == ["100%", "##[error]Process completed with exit code 1."]
    assert not any("earlier step" in line for line in shown) and len(shown) <= 22


def test_invisible_characters_are_spelt_out_and_emoji_kept():
    assert reveal("a\u202eb\u200dc\r\n\U000e0041") == "a⟨U+202E⟩b⟨U+200D⟩c␍\n⟨U+E0041⟩"
    assert reveal("❤️‍🔥 é\t") == "❤️‍🔥 é\t"
