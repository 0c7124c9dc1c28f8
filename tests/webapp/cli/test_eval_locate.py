"""`countersign eval locate`, on a small model-written project in several languages."""

import json

import pytest

from tests.core.tools.snapshots.archives import packed
from tests.webapp.cli.shell import run

FILES = {
    "server/pool.go": "func (p *Pool) acquireConn() {\n\tpanic(`no idle worker is left over`)\n}\n",
    "server/worker.go": "func run() {\n\tp.acquireConn()\n\tp.acquireConn() // an idle worker\n}\n",
    "src/main/java/com/acme/Invoice.java": "class Invoice {}\n",
    "web/admin/index.ts": "render();\n",
    "web/shop/index.ts": "render();\n",
    "web/DatePicker.tsx": "draw();\n",
    "lib/money.rb": "# Rounds a refund\n",
    "spec/money_spec.rb": "# Rounds a refund. A refund rounds.\n",
    "vendor/money.rb": "# Rounds a refund. A refund rounds.\n",
    "docs/money.md": "Rounds a refund. A refund rounds.\n",
}
REPORTS = [
    ("It hangs", "Somewhere in `acquireConn`.", "server/pool.go"),
    ("It stops", "panic: no idle worker is left over", "server/pool.go"),
    ("NullPointerException", "\tat com.acme.Invoice.print(Invoice.java:12)", "src/main/java/com/acme/Invoice.java"),
    ("Blank page", r"at render (C:\app\web\shop\index.ts:1:1)", "web/shop/index.ts"),
    ("Typo", "See https://github.com/acme/shop/blob/main/web/admin/index.ts#L1", "web/admin/index.ts"),
    ("The date picker opens twice", None, "web/DatePicker.tsx"),
    ("Refunds are rounded down", "", "lib/money.rb"),
]


def evaluate(folder, rows):
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return run(folder, "eval", "locate", folder / "rows.jsonl", "--json", "--predictions", folder / "out.jsonl")


def test_each_kind_of_clue_puts_its_file_first(tmp_path):
    (tmp_path / "shop.tar.gz").write_bytes(packed(FILES).read())
    rows = [{"title": title, "body": body, "archive": "shop.tar.gz", "files": [path]} for title, body, path in REPORTS]
    rows.append({"title": 'Nothing "AND" fits * here', "archive": "shop.tar.gz", "files": ["lib/money.rb"]})
    rows.append({"title": "Refunds", "archive": str(tmp_path / "shop.tar.gz")})
    scores = json.loads(evaluate(tmp_path, rows).stdout)
    predicted = [json.loads(line)["files"][:1] for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert predicted == [*([path] for _, _, path in REPORTS), [], ["lib/money.rb"]]
    assert scores == {"rows": 9, "scored": 8, "recall@1": 7 / 8, "recall@5": 7 / 8, "recall@10": 7 / 8}


@pytest.mark.parametrize("archive", ["missing.tar.gz", "rows.jsonl", "."])
def test_an_archive_that_cannot_be_read_is_named_by_its_row(tmp_path, archive):
    result = evaluate(tmp_path, [{"title": "It hangs", "archive": archive}])
    assert result.exit_code == 1 and "Row 1, `archive`" in result.output


def test_rows_whose_files_are_not_in_the_archive_are_counted(tmp_path):
    (tmp_path / "shop.tar.gz").write_bytes(packed(FILES).read())
    rows = [{"title": "Refunds", "archive": "shop.tar.gz", "files": [path]} for path in ("lib/money.rb", "money.rb")]
    scores = json.loads(evaluate(tmp_path, rows).stdout)
    assert (scores["files_not_in_archive"], scores["recall@1"]) == (1, 0.5)
