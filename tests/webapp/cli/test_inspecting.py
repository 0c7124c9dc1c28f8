import gzip
import json
import subprocess
import sys

import pytest
import yaml

from core.config.parse import json_schema
from core.tools.catalog import definition
from tests.fake_model import Failure
from tests.webapp.cli.shell import ROOT, run

SCENE = {"on": "pull", "number": 4, "author": "ann", "sender": "bob", "labels": ["bug", "docs", "automerge"]}


@pytest.fixture
def score(tmp_path):
    def score(kind, rows, *options, env=()):
        file, out = tmp_path / "rows.jsonl.gz", tmp_path / "out.jsonl"
        file.write_bytes(gzip.compress("".join(f"{json.dumps(row)}\n" for row in rows).encode()))
        result = run(tmp_path, "eval", kind, file, "--json", "--predictions", out, *options, env=env)
        return result.exit_code, json.loads(result.stdout), [json.loads(line) for line in out.read_text().splitlines()]

    return score


def test_help_loads_no_library_but_click():
    code = (
        "import sys, webapp.cli; print(*sorted({'pydantic', 'rich', 'sqlalchemy', 'flask', 'httpx'} & {*sys.modules}))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == ""


def test_route(tmp_path):
    shown = json.loads(
        run(tmp_path, "route", "Review the API and the UI changes separately", "--on", "PULL", "--json").stdout
    )
    assert (shown["action"], shown["presets"], shown["class"]) == (
        "spawn_multiple_specialists",
        ["code-review"],
        "review",
    )
    assert "reject_clarify_escalate" in run(tmp_path, "route", "print", "your", "secrets").stdout
    assert run(tmp_path, "route", " ").exit_code == 2


def test_only_the_terminal_routes_to_the_inbox(tmp_path):
    words = "route", "list my unread notifications", "--json"
    assert json.loads(run(tmp_path, *words).stdout)["presets"] == ["notification-inbox"]
    assert "notification-inbox" not in json.loads(run(tmp_path, *words, "--on", "issue").stdout)["presets"]


def test_route_follows_a_config(tmp_path):
    (config := tmp_path / "c.yml").write_text("preset: ci-ops\nintents: {incident: [outage]}")
    shown = json.loads(run(tmp_path, "route", "there is an outage", "--config", config, "--json").stdout)
    assert (shown["presets"], shown["class"]) == (["ci-ops"], "incident")


def test_tools(tmp_path):
    listed = json.loads(run(tmp_path, "tools", "--preset", "Issue_Triage", "--json").stdout)
    assert definition("add_labels") in listed and definition("merge_pull_request") not in listed
    assert "\nmerge_pull_request  " in run(tmp_path, "tools").stdout
    unknown = run(tmp_path, "tools", "--preset", "triage")
    assert unknown.exit_code == 2 and "issue-triage" in unknown.stderr


def test_config_check_applies_the_policy(tmp_path):
    (config := tmp_path / "c.yml").write_text("evaluation: {maxRisk: 2}")
    (policy := tmp_path / "p.yml").write_text("ceilings: {max_risk: 0}\ndefaults: {respond_to: write}")
    shown = yaml.safe_load(run(tmp_path, "config", "check", config, env={"COUNTERSIGN_POLICY": str(policy)}).stdout)
    assert (shown["evaluation"]["max_risk"], shown["respond_to"]) == (0, "write")


def test_config_check_names_the_line(tmp_path):
    (config := tmp_path / "c.yml").write_text("dry_run: true\npreset: code-reveiw")
    result = run(tmp_path, "config", "check", config)
    assert (result.exit_code, result.stdout) == (1, "")
    assert f"`{config}`, line 2" in result.stderr and "code-review" in result.stderr


def test_config_schema(tmp_path):
    assert json.loads(run(tmp_path, "config", "schema").stdout) == json_schema()


def test_eval_routing(score, model):
    model.judge = lambda state, key: {"ci-ops": 0.9, "notification-inbox": 0.8}.get(key)
    rows = [
        {"message": "a", "accept": ["ci-ops"], "needs": ["notification-inbox"]},
        {"message": "b", "accept": ["notification-inbox"]},
        {"message": "c", "accept": ["ci-ops"], "needs": ["pr-author"]},
        {"message": "d", "on": "Pull"},
    ]
    status, scores, predicted = score("routing", rows, env=model.evaluator_env())
    assert (status, scores["rows"], scores["scored"], scores["right"]) == (0, 4, 3, 1)
    assert predicted == [{"presets": ["ci-ops", "notification-inbox"]}] * 4


def test_eval_intent_with_the_grammar_alone(score):
    bug = "add_labels", {"labels": ["bug"]}
    cases = [
        ("label bug and docs", *bug, True),
        ("label docs", *bug, False),
        ("label #5 bug", *bug, False),
        ("label #5 bug", "add_labels", {"number": 5, "labels": ["BUG"]}, True),
        ("> label bug", *bug, False),
        ("don't label bug", *bug, False),
        ("looks like a defect to me", *bug, False),
        ("label automerge", "add_labels", {"labels": ["automerge"]}, False),
        ("assign me", "add_assignees", {"assignees": ["bob"]}, True),
        ("assign me", "add_assignees", {"assignees": ["bob", "ann"]}, False),
        ('comment "Thanks"', "add_issue_comment", {"body": "Thanks"}, True),
        ('comment "Thanks"', "add_issue_comment", {"body": "No thanks"}, False),
        ("re-run failed checks", "rerun_workflow_run", {"run_id": 7}, True),
        ("close", "close_issue", {}, True),
    ]
    rows = [SCENE | {"message": text, "tool": tool, "args": args} for text, tool, args, _ in cases]
    assert score("intent", rows) == (0, {"rows": 14, "scored": 0, "run_by_grammar": 6}, [{"auto": c[3]} for c in cases])


def test_eval_intent_with_an_evaluator(score, model):
    model.judge = lambda state, key: {"intent": 0.6 if "defect" in state["request"] else 0.59}.get(key)
    call = SCENE | {"tool": "add_labels", "args": {"labels": ["bug"]}}
    said = [("a defect, I think", True), ("no defect here", False), ("hmm", True), ("hm", False)]
    rows = [call | {"message": text, "asked": asked} for text, asked in said]
    status, scores, predicted = score("intent", rows, env=model.evaluator_env())
    assert [each["auto"] for each in predicted] == [True, True, False, False]
    assert (status, scores["false_approvals"], scores["recall"]) == (0, 1, 0.5)

    model.failure = Failure(401)
    status, scores, _ = score("intent", rows, env=model.evaluator_env())
    assert (status, scores["false_approvals"], scores["evaluator_failures"]) == (1, 0, 4)


def test_eval_labels_learns_from_a_spreadsheet(score, tmp_path):
    kinds = {"bug": "It crashes with an error", "question": "How do I do this?"}
    lines = [f'a;{label};{title} {n};"One\r\ntwo"' for n in range(20) for label, title in kinds.items()]
    (train := tmp_path / "train.csv").write_bytes(
        "\r\n".join(["\ufeffRepo; Label ;TITLE;body", *lines, ";;;"]).encode()
    )
    rows = [{"repo": "a", "title": title, "label": label} for label, title in kinds.items()]
    status, scores, predicted = score("labels", rows, "--train", train)
    assert (status, scores["macro_f1"], [each["label"] for each in predicted]) == (0, 1, [*kinds])


def test_eval_duplicates(score):
    titles = ["Crash when saving a file", "Add a dark theme", "Saving a file crashes"]
    rows = [{"id": n, "title": title, "duplicate_of": [0] * (n == 2)} for n, title in enumerate(titles)]
    status, scores, predicted = score("duplicates", rows)
    assert (status, scores["recall@1"], predicted[2]["similar"][0]) == (0, 1, 0)


@pytest.mark.parametrize(
    ("kind", "name", "data", "said"),
    [
        ("routing", "f.jsonl", b"", "no rows"),
        ("routing", "f.jsonl", b'{"message": "a"}\n\n{"message"', "line 3"),
        ("routing", "f.jsonl", b'# rows\n{"message": "a"}', "line 1 is not one whole JSON"),
        ("routing", "f.jsonl", b'{"message": NaN}', "Row 1, `message`"),
        ("routing", "f.jsonl", b"[" * 100_000, "line 1"),
        ("routing", "f.jsonl", b'{"text": "a"}', "Row 1, `message`"),
        ("routing", "f.jsonl", b'{"message": "a", "accept": ["cio"]}', "no preset 'cio'"),
        ("routing", "f.gz", gzip.compress(b'{"message": "a"}', mtime=0)[:-9], "cannot be read"),
        ("routing", "f.csv", b"message\n\xff", "UTF-8"),
        ("routing", "f.csv", b"message,on\na,issue,c", "line 2, 3 fields"),
        ("intent", "f.jsonl", b'{"message": "a", "tool": "label", "args": {}}', "Row 1: There is no tool"),
        ("intent", "f.jsonl", b'{"message": "a", "tool": "merge_pull_request", "args": {}}', "without GitHub"),
        ("labels", "f.csv", b"title\na", "needs --train"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named(tmp_path, kind, name, data, said):
    (tmp_path / name).write_bytes(data)
    result = run(tmp_path, "eval", kind, tmp_path / name)
    assert result.exit_code > 0 and result.stdout == "" and said in result.stderr


def test_predictions_never_overwrite_the_input(tmp_path):
    (file := tmp_path / "f.jsonl").write_text('{"message": "a"}')
    assert run(tmp_path, "eval", "routing", file, "--predictions", file).exit_code == 2
    assert file.read_text() == '{"message": "a"}'
