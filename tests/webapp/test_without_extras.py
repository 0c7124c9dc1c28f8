"""The base install, as a real process that cannot import what `learn` and `cluster` bring."""

import os
import re
import subprocess
import sys

import pytest

from core.store import jobs
from tests.harness import replies
from tests.webapp.process import Serve, logged, until

LEFT_OUT = ["numpy", "scipy", "sklearn", "onnxruntime", "tokenizers", "huggingface_hub", "psycopg", "redis"]
LEARN, CLUSTER = 'pip install ".[learn]"', 'pip install ".[cluster]"'


@pytest.fixture
def base(tmp_path):
    """The environment of such a process."""
    folder = tmp_path / "base"
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({LEFT_OUT}))\n")
    return {"PYTHONPATH": str(folder), "COUNTERSIGN_HOME": str(tmp_path / "home")}


def run(env, *arguments):
    command = [sys.executable, "-m", "webapp", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=120)


def test_commands_and_models_work_and_learning_names_its_extra(launch, base, hub, model, repo, issue, tmp_path):
    earlier = launch(env={"DATABASE_URL": ""})  # this repository was learned from before the extra went missing
    earlier.ask(issue, "similar")
    earlier.restart(working=False)
    learning = jobs.NewJob("learn", "learn", earlier.story().run.request.repository.json(), "slow")
    earlier.database.write(jobs.add, learning)

    model.script = ["It is about a crash."]
    with Serve(tmp_path, hub.env() | model.env() | base) as server:
        hub.webhook_url = f"{server.up().url}/webhook"
        opened = hub.stranger.open_issue(repo, "It crashes again", "On start.")
        for request in ("label bug", "similar", "what is this issue about?"):
            hub.maintainer.comment(opened, f"@countersign {request}")
        until(lambda: len(replies(opened)) == 2)
        earlier.settle()
    similar, answer = replies(opened)
    assert opened.labels == ["bug"] and LEARN in similar and "It is about a crash." in answer
    assert "Traceback" not in server.log.read_text()


def test_triage_without_a_model_names_the_extra(base, hub, issue, tmp_path):
    with Serve(tmp_path, hub.env() | base) as server:
        hub.webhook_url = f"{server.up().url}/webhook"
        hub.maintainer.comment(issue, "@countersign triage")
        assert LEARN in until(lambda: replies(issue))[0]


def test_the_command_line_names_what_is_missing(base, hub, tmp_path):
    (tmp_path / "rows.csv").write_text("id,title\n1,It crashes\n")
    cluster = base | hub.env() | {"DATABASE_URL": "postgres://127.0.0.1/none", "BROKER_URL": "redis://127.0.0.1"}
    for result, command in [
        (run(base, "eval", "duplicates", tmp_path / "rows.csv"), LEARN),
        (run(base, "route", "review this"), LEARN),
        (run(cluster, "worker"), CLUSTER),
    ]:
        assert command in result.stdout + result.stderr and "Traceback" not in result.stderr
    assert len(re.findall(rf"^FAIL .*\n.*{re.escape(CLUSTER)}", run(cluster, "doctor").stdout, re.M)) == 2


def test_an_automation_that_lacks_its_extra_is_told_of(base, hub, repo, issue, tmp_path):
    config = "automations:\n- {event: issues.opened, request: label bug and similar, allow: [add_labels]}\n"
    hub.maintainer.push(repo, {".github/countersign.yml": config})
    with Serve(tmp_path, hub.env() | base) as server:
        hub.webhook_url = f"{server.up().url}/webhook"
        opened = hub.stranger.open_issue(repo, "It crashes again", "On start.")
        hub.maintainer.comment(issue, "@countersign config")
        [line] = until(lambda: logged(server, "automation_failed"), 15)
        assert LEARN in until(lambda: replies(issue))[0]
    assert line["level"] == "warning" and LEARN in line["cause"] and "MISSING_EXTRA" in line["cause"]
    assert not replies(opened)

    (tmp_path / "countersign.yml").write_text(config)
    checked = run(base, "config", "check", tmp_path / "countersign.yml")
    assert checked.returncode == 0 and LEARN in checked.stderr and LEARN not in checked.stdout
    assert re.search(rf"^note +extras .*\n.*{re.escape(LEARN)}", run(base | hub.env(), "doctor").stdout, re.M)
