"""The operator's queries and a restore, on the other database."""

import re
import subprocess

import httpx

from tests.servers import Postgres, program
from tests.webapp.cli.shell import countersign
from tests.webapp.visitor import sign_in


def test_pages_metrics_and_a_restore(hub, launch, issue, pull, tmp_path):
    with Postgres() as postgres:
        first, second, dump = postgres.new_database(), postgres.new_database(), tmp_path / "dump"
        app = launch(env={"DATABASE_URL": first})
        app.ask(issue, "label bug")
        app.ask(pull, "merge")
        writer = sign_in(app.url, "writer")
        page = writer.get("/runs?person=maintainer&state=done").text
        assert "label bug" in page and "Fix the crash" not in page
        assert "No runs" not in writer.get("/runs").text
        assert "shows no repository" in sign_in(app.url, "stranger").get("/runs").text
        assert re.findall(r'class="figure">(.*?)<', writer.get("/overview").text)[:4] == ["2", "50%", "1", "0"]
        assert 'decisions_total{verdict="ask"} 1' in httpx.get(f"{app.url}/metrics").text
        assert "pg_dump" in countersign(app.env, "backup", dump).output
        assert "A worker was running" in countersign(app.env, "restore").output
        app.restart(working=False)

        subprocess.run([program("pg_dump", "postgresql"), "--format=custom", f"--file={dump}", first], check=True)
        subprocess.run([program("pg_restore", "postgresql"), f"--dbname={second}", dump], check=True)
        env = app.env | {"DATABASE_URL": second}
        assert "Approvals cancelled: 1." in countersign(env, "restore").output
        assert "merge" in countersign(env, "runs", "--repo", "acme/widgets", "--state", "cancelled").output
