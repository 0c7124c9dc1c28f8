"""Release notes in a repository with several packages."""

import pytest

from tests.harness import replies


@pytest.fixture(autouse=True)
def packages(hub, repo):
    hub.maintainer.push(repo, {f"packages/{name}/package.json": "{}" for name in ("cli", "client")})
    for name in ("cli", "client", "other"):
        hub.maintainer.release(repo, f"@acme/{name}@1.1.0")
    for name, title in (("cli", "Add a flag"), ("client", "Retry calls")):
        hub.maintainer.merge(hub.writer.open_pull(repo, title, files={f"packages/{name}/index.js": ""}))


def test_they_list_the_packages_own_pull_requests(app, repo, issue):
    app.ask(issue, "release @acme/cli@1.2.0")
    summary = repo.check_runs[0].summary
    assert "Merged in `packages/cli` since" in summary and "Add a flag" in summary and "Retry calls" not in summary


def test_with_no_such_folder_they_list_all_and_say_so(app, repo, issue):
    app.ask(issue, "release @acme/other@1.2.0")
    assert "Retry calls" in repo.check_runs[0].summary and "not clear which folder" in replies(issue)[0]
