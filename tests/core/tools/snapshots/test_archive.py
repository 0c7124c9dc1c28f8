import io
import tarfile
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.tools.snapshots import archive, snapshot
from core.tools.snapshots.archive import NoSnapshot, regular_files
from tests.core.tools.snapshots.archives import entry, packed


def test_only_regular_files_with_plain_paths_are_read():
    odd = [
        entry("top/link", type=tarfile.SYMTYPE, linkname="../outside"),
        entry("top/hard", type=tarfile.LNKTYPE, linkname="top/a.txt"),
        entry("top/pipe", type=tarfile.FIFOTYPE),
        entry("top/half\udcff"),
        entry("bare"),
    ]
    files = {"a.txt": "a", "../up": "b", "/root": "c", "x/./y": "d", "two\nlines": "e", "é/ü.txt": "f"}
    assert dict(regular_files(packed(files, *odd))) == {"a.txt": b"a", "é/ü.txt": b"f"}


def test_a_snapshot_holds_text_as_a_model_reads_it(tmp_path):
    files = {"dos.txt": "\ufeffa\r\nb\r\n", "image": b"\x89\x00", "latin": b"\xe9", "big": "x" * 1_000_001}
    snapshot.write(tmp_path / "file", regular_files(packed(files)))
    with closing(snapshot.Snapshot(tmp_path / "file")) as written:
        assert list(written.files()) == [("dos.txt", "a\nb\n")]


@pytest.mark.parametrize(("limit", "value"), [("MOST_FILES", 2), ("MOST_BYTES", 25), ("_MOST_ENTRIES", 2)])
def test_an_archive_past_a_limit_is_refused(monkeypatch, limit, value):
    monkeypatch.setattr(archive, limit, value)
    with pytest.raises(NoSnapshot, match="more than"):
        list(regular_files(packed(dict.fromkeys("abc", "0123456789"))))


def test_headers_count_against_the_size(monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 1000)
    monkeypatch.setattr(archive, "_MOST_ENTRIES", 10)
    with pytest.raises(NoSnapshot, match="unpacks to more"):
        list(regular_files(packed({}, entry("top/a", pax_headers={"comment": "x" * 100_000}))))


@pytest.mark.parametrize(
    ("headers", "why"),
    [
        ({"map": "0,0", "size": "9" * 12}, "more than"),
        ({"size": "x"}, "damaged"),
        ({"major": "1", "minor": "0"}, "damaged"),
    ],
)
def test_a_sparse_file_counts_at_its_full_size_and_may_be_damaged(headers, why):
    sparse = entry("top/a", pax_headers={f"GNU.sparse.{name}": value for name, value in headers.items()})
    with pytest.raises(NoSnapshot, match=why):
        list(regular_files(packed({}, sparse)))


@given(st.integers(0, 300), st.binary(max_size=8))
def test_a_damaged_archive_raises_nothing_else(at, damage):
    whole = packed({"a.txt": "one\n" * 50, "b.txt": "two"}).read()
    with suppress(NoSnapshot):
        assert all(archive.is_plain(path) for path, _ in regular_files(io.BytesIO(whole[:at] + damage)))
