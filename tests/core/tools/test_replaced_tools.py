"""A package that has the name of one of the newer built-in tools, as the manual's example does."""

from tests.core.tools.test_catalog import install  # noqa: F401 (a fixture)
from tests.harness import replies


def test_the_command_calls_the_packages_tool_under_its_declaration(install, launch, repo, issue):  # noqa: F811
    install()
    app = launch()
    app.ask(issue, "lock")
    assert "`reason`: Field required" in replies(issue)[0]
    app.ask(issue, "lock as spam")
    assert not issue.locked
    app.click(repo.check_runs[0])
    assert issue.lock_reason == "spam"


def test_the_command_is_refused_if_that_tool_only_reads(install, launch, issue):  # noqa: F811
    def renamed(source):
        return source.replace("LockConversation", "Other").replace("IsLocked", "LockConversation")

    install(lambda source: renamed(source).replace('"is_locked", ', ""))
    launch().ask(issue, "lock")
    assert "only reads" in replies(issue)[0]
