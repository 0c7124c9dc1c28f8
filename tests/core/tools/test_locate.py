"""The parts of the ranking that read code and paths. The samples are model-written."""

import time
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.tools.file_kinds import FileKind, kind_of
from core.tools.locate.clues import clues_in
from core.tools.locate.definitions import defined_in, definition_lines
from core.tools.locate.index import File
from core.tools.locate.ranking import rank

DEFINITIONS = [
    "    async def target(self):",
    "target: int = 3",
    "pub(crate) async fn target<T>(a: T) {",
    "func (r *Reader) target(p []byte) error {",
    "type target struct {",
    "export default class target extends Base {",
    "export const target = 3;",
    "  target: async (a, b) => {",
    "res.target = function (a) {",
    "  async target(a: string): Promise<void> {",
    "    public static List<String> target(int a,\n        int b) throws IOException {",
    "static int *target(const char *a)\n{",
    "void Image::target() const {",
    "#define target 3",
    "  def self.target(a)",
    "    public static function target($a)",
]


@pytest.mark.parametrize("source", DEFINITIONS)
def test_a_definition_is_told_in_many_languages(source):
    assert list(definition_lines(f"\n{source}\n")) == [("target", 2)]


@pytest.mark.parametrize("source", ["  target(a);", "  while (target) {", "  return target(a)", "    target = 3"])
def test_a_use_is_no_definition(source):
    assert defined_in(source) == []


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        (FileKind.SOURCE, "src/latest.rs lib/contest.js src/main/java/com/example/App.java pkg/testing/fake.go"),
        (FileKind.SETTINGS, "package.json .github/workflows/ci.yml go.mod App/App.csproj"),
        (FileKind.TEST, "a_test.go src/a.spec.ts tests/a.py App.Tests/A.cs src/AppTest.java spec/a_spec.rb"),
        (FileKind.DOCS, "README.md docs/conf.py examples/a.c CHANGELOG"),
        (FileKind.BORROWED, "vendor/a/b.go dist/a.js Cargo.lock api/a.pb.go"),
    ],
)
def test_a_path_tells_a_files_kind(kind, paths):
    assert {kind_of(path) for path in paths.split()} == {kind}


def test_a_reports_template_gives_no_clue():
    body = "### Environment\n<!-- Paste the logs -->\nzlib: 1.2.11\n\nI think `maxRetries` is ignored."
    assert set(clues_in("", body).phrases) == {"max", "retries", "max retries", "ignored"}


@given(st.text('aB_1 .:/\\"(){}`#<!->\n\ré', max_size=60))
def test_any_text_can_be_read(text):
    assert [name for name, _ in definition_lines(text)] == defined_in(text)
    assert all(weight >= 1 for weight in clues_in(text, text).phrases.values())


def test_a_header_gives_way_to_the_code_that_it_declares():
    files = {0: File("stream.h", FileKind.SOURCE), 1: File("stream.c", FileKind.SOURCE)}
    index = SimpleNamespace(files=lambda: files, scores=lambda *_: [(0, 1.0), (1, 0.8)], defining=lambda _: [])
    assert rank(index, clues_in("The lag is wrong", ""), 2) == ["stream.c", "stream.h"]


def test_a_report_that_repeats_a_common_name_is_ranked_quickly():
    files = {number: File(f"part{number}/index.js", FileKind.SOURCE) for number in range(1500)}
    index = SimpleNamespace(files=lambda: files, scores=lambda *_: [], defining=lambda _: [])
    clues = clues_in("It fails in part7/index.js", ".".join(["index"] * 3000))
    started = time.thread_time()
    assert rank(index, clues, 1) == ["part7/index.js"]
    assert time.thread_time() - started < 2
