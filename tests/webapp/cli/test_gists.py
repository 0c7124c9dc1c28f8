"""A comment on a gist runs unasked only if the request names the gist, and nothing private is at hand."""

import pytest

from tests.core.tools.witness import Witness, openapi
from tests.webapp.cli.shell import run

GIST = "aa5a315d61ae9438b18d"


@pytest.fixture
def github(hub):
    """The sandbox has no gists."""
    openapi()
    witness = Witness(hub)
    for line in (f"GET /gists/{GIST}", f"POST /gists/{GIST}/comments"):
        witness.script(line)
    yield witness
    witness.server.stop()
    assert not witness.faults


@pytest.mark.parametrize(
    ("named", "private", "reads", "why"),
    [
        (GIST, False, False, ""),
        (GIST.upper(), False, False, ""),
        ("of the report", False, False, "does not name this gist"),
        (GIST, True, False, "may not see this private repository"),
        (GIST, False, True, "has read your notifications or gists"),
    ],
)
def test_a_comment_on_a_gist(hub, github, repo, model, tmp_path, named, private, reads, why):
    repo.private = private
    (policy := tmp_path / "policy.yml").write_text("defaults: {include: [get_gist, create_gist_comment]}")
    comment = [("create_gist_comment", {"id": GIST, "body": "Thanks!"}), ("finish", {})]
    model.script = [[("get_gist", {"id": GIST})]] * reads + [comment]
    env = {"GITHUB_API_URL": github.url, "GITHUB_TOKEN": hub.personal_token("maintainer")}
    env |= model.env() | model.evaluator_env() | {"COUNTERSIGN_POLICY": str(policy)}
    result = run(tmp_path, "ask", f"thank the author under the gist {named}", "--repo", repo.full_name, env=env)
    written = [path for _, path, _ in github.writes]
    assert (result.exit_code, written) == ((3, []) if why else (0, [f"/gists/{GIST}/comments"])), result.output
    assert why in " ".join(result.output.split())
