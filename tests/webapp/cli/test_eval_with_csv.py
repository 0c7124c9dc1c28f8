"""A CSV file scores as the same rows do in JSON Lines."""

import csv
import json

import pytest

from tests.webapp.cli.shell import countersign

LABELLING = {"message": "label bug", "tool": "add_labels", "labels": ["bug", "needs, triage"]}
ROWS = {
    "intent": [
        LABELLING | {"args": {"labels": ["bug"]}, "asked": True, "number": 7, "on": "pull"},
        LABELLING | {"args": {"labels": ["needs, triage"]}, "asked": False},
        LABELLING | {"args": {"labels": ["bug"]}},
    ],
    "routing": [
        {"message": "review this pull request", "on": "pull", "accept": ["code-review", "repo-explorer"]},
        {"message": "why is the build red", "accept": ["repo-explorer"], "needs": ["code-review"]},
        {"message": "[1] what is this"},
    ],
    "duplicates": [
        {"id": "1", "title": "Crash on start"},
        {"id": "2", "title": "Add a dark theme"},
        {"id": "3", "title": "It crashes at the start", "duplicate_of": [1]},
        {"id": "4", "title": "Crashes when started", "duplicate_of": [1, 3]},
    ],
}


def scores(kind, file):
    result = countersign({"COUNTERSIGN_HOME": str(file.parent)}, "eval", kind, file, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def cell(field, value, plain_lists):
    if plain_lists and isinstance(value, list) and field != "labels":
        return ", ".join(map(str, value))
    return value if isinstance(value, str) else json.dumps(value)


@pytest.mark.parametrize("plain_lists", [False, True])
@pytest.mark.parametrize("kind", ROWS)
def test_csv_carries_lists_objects_and_missing_answers(tmp_path, kind, plain_lists):
    rows = ROWS[kind]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, sorted({field for row in rows for field in row}))
        writer.writeheader()
        writer.writerows({field: cell(field, value, plain_lists) for field, value in row.items()} for row in rows)
    expected = scores(kind, tmp_path / "rows.jsonl")
    assert scores(kind, tmp_path / "rows.csv") == expected and expected["scored"] == 2


def test_a_cell_that_is_not_json_is_named(tmp_path):
    (tmp_path / "rows.csv").write_text("message,tool,args\nlabel bug,add_labels,{labels: bug}\n")
    result = countersign({"COUNTERSIGN_HOME": str(tmp_path)}, "eval", "intent", tmp_path / "rows.csv")
    assert result.exit_code == 1 and "Row 1, `args`" in result.output and "JSON" in result.output
