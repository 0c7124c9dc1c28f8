import io
import socket

import pytest
from rich.console import Console

from tests.webapp.cli.shell import Terminal, run
from webapp.cli import screen

CONFIG = ".github/countersign.yml"


@pytest.fixture
def env(hub):
    return {"GITHUB_API_URL": hub.url, "GITHUB_TOKEN": hub.personal_token("maintainer")}


@pytest.fixture
def ask(tmp_path, env, repo):
    def ask(text, thread=None, *options, **given):
        where = ["--number", thread.number] if thread else []
        return run(tmp_path, "ask", text, "--repo", repo.full_name, *where, *options, env=env, **given)

    return ask


@pytest.fixture
def terminal(tmp_path, env, repo):
    return lambda text, thread: Terminal(
        tmp_path, "ask", text, "--repo", repo.full_name, "--number", thread.number, env=env
    )


def judged(env, model, preset):
    model.judge = lambda state, key: {preset: 0.9}.get(key)
    env.update(model.env() | model.evaluator_env())


def test_help_speaks_of_the_terminal(ask):
    shown = ask("help").stdout
    assert "`countersign ask`" in shown and "--number" in shown
    assert "@countersign" not in shown and "undo" not in shown


def test_a_command_is_done_as_the_person_and_nothing_else_is_written(hub, ask, env, issue, tmp_path):
    env["DATABASE_URL"] = f"sqlite:///{tmp_path}/server.db"
    result = ask("@Countersign label this as a bug", issue)
    assert (result.exit_code, result.stdout) == (0, "✅ **Done:** Add the label `bug` to #1\n")
    assert [(write.path, write.actor) for write in hub.writes] == [
        ("/repos/acme/widgets/issues/1/labels", "maintainer")
    ]
    assert list(tmp_path.iterdir()) == []


def test_a_request_needs_no_thread(ask, issue):
    assert (ask("label #1 bug").exit_code, issue.labels) == (0, ["bug"])


def test_without_a_terminal_a_piped_yes_approves_nothing(ask, repo, pull):
    result = ask("label bug and merge", pull, input="y\n")
    assert (result.exit_code, pull.labels, pull.merged, pull.comments, repo.check_runs) == (3, ["bug"], False, [], [])
    assert pull.head_sha[:7] in result.stderr
    assert "approving needs a terminal" in result.stdout and "@countersign approve" not in result.output


def test_a_dry_run_writes_nothing_whatever_the_config_says(hub, ask, repo, pull):
    hub.maintainer.push(repo, {CONFIG: "dry_run: false"})
    result = ask("label bug and merge", pull, "--dry-run")
    assert (result.exit_code, hub.writes) == (0, [])
    assert "Would run" in result.stdout and "Would wait for approval" in result.stdout


@pytest.mark.parametrize("login", ["maintainer", "stranger"])
def test_a_config_counts_only_where_the_person_has_a_role(hub, ask, env, repo, issue, login):
    hub.maintainer.push(repo, {CONFIG: "require_approval: true"})
    env["GITHUB_TOKEN"] = hub.personal_token(login)
    result = ask("config", issue)
    assert ("require_approval: true" in result.stdout) == (login == "maintainer")


@pytest.mark.parametrize(("text", "said"), [("label nonesuch", "UNKNOWN_LABEL"), ("do a dance", "did not understand")])
def test_what_cannot_be_done_fails(hub, ask, issue, text, said):
    result = ask(text, issue)
    assert (result.exit_code, hub.writes) == (1, [])
    assert said in result.stdout


@pytest.mark.parametrize(
    ("words", "changes", "status", "said"),
    [
        (["--repo", "acme/widgets"], {"GITHUB_TOKEN": None}, 1, "`GITHUB_TOKEN` is not set"),
        (["--repo", "acme/widgets"], {"GITHUB_TOKEN": "wrong"}, 1, "`GITHUB_TOKEN` was refused"),
        (["--repo", "acme/nothing"], {}, 1, "no repository `acme/nothing`"),
        (["--repo", "acme/widgets", "--number", "9"], {}, 1, "no issue or pull request #9"),
        (["--repo", "acme/widgets", "--number", "0"], {}, 2, "Write it as 12"),
        (["--repo", "widgets"], {}, 2, "OWNER/NAME"),
        (["--repo", "acme/.."], {}, 2, "OWNER/NAME"),
        (["--repo", " https://github.com/ACME/widgets.git", "--number", "#1"], {}, 0, "Done"),
    ],
)
def test_arguments_and_settings(tmp_path, env, issue, words, changes, status, said):
    result = run(tmp_path, "ask", "label", "bug", *words, env=env | changes)
    assert result.exit_code == status and said in result.output


def test_a_call_that_fails_once_is_tried_again(hub, ask, issue):
    hub.inject("error", "GET", "*/labels")
    assert (ask("label bug", issue).exit_code, issue.labels) == (0, ["bug"])


def test_a_model_gets_the_personal_tools_and_its_answer_is_shown(hub, ask, env, model):
    judged(env, model, "notification-inbox")
    model.script = [[("get_repository", {})], "Nothing \x1b[2Jis new."]
    result = ask("what did I miss?")
    assert "list_notifications" in model.chats[0].tools
    assert "lead reads: get_repository" in result.stderr
    assert (result.exit_code, hub.writes) == (0, [])
    assert "is new." in result.stdout and "\x1b" not in result.output


def test_text_stays_text_and_is_shown_whole():
    console = Console(file=io.StringIO(), force_terminal=True, color_system=None, width=40)
    screen.markdown(console, f"[red]a\x1b]0;title\x07 &#x202e;b [c](http://d.test)\n\n```diff\n+{'x' * 200}\r-end\n```")
    shown = console.file.getvalue()
    assert all(character.isprintable() for character in shown.replace("\n", ""))
    assert "[red]a⟨U+001B⟩" in shown and "⟨U+202E⟩b" in shown and "http://d.test" in shown
    assert f"+{'x' * 200}␍-end" in "".join(shown.split())


@pytest.mark.parametrize(("key", "status"), [("y", 0), ("", 3)])
def test_the_prompt_decides_and_earlier_keys_do_not(terminal, pull, tmp_path, key, status):
    with terminal("merge", pull) as shell:
        shell.type("y\n")
        shell.expect("Approve? [y/N]")
        assert pull.head_sha[:7] in shell.screen and not pull.merged
        shell.type(f"{key}\n")
        assert (shell.status(), pull.merged, pull.comments) == (status, key == "y", [])
    assert list(tmp_path.iterdir()) == []


def test_the_receipt_survives_an_ascii_terminal(terminal, env, issue):
    env["PYTHONIOENCODING"] = "ascii"
    with terminal("label bug", issue) as shell:
        assert shell.status() == 0 and "Done:" in shell.screen


def test_a_push_during_the_prompt_voids_it(hub, terminal, pull):
    with terminal("merge", pull) as shell:
        shell.expect("Approve?")
        hub.writer.push(pull, {"src/more.py": "more = 1\n"})
        shell.type("y\n")
        assert (shell.status(), pull.merged) == (1, False)
        assert "void" in shell.screen


def test_the_requester_cannot_approve_where_others_must(hub, terminal, repo, pull):
    hub.maintainer.push(repo, {CONFIG: "approvers: others"})
    with terminal("merge", pull) as shell:
        shell.expect("Approve?")
        shell.type("y\n")
        assert (shell.status(), pull.merged) == (3, False)
        assert "NOT_ALLOWED" in shell.screen


def test_a_model_goes_on_after_a_yes_until_it_is_interrupted(hub, terminal, env, model, issue, tmp_path):
    judged(env, model, "issue-triage")

    def script(messages, tools):
        if issue.state == "closed":
            shell.interrupt()
            shell.process.wait(60)
            return [("add_labels", {"labels": ["bug"]})]
        return [("close_issue", {})]

    model.script = script
    with terminal("deal with this", issue) as shell:
        shell.expect("Approve?")
        shell.type("y\n")
        assert (shell.status(), issue.state, issue.labels) == (130, "closed", [])
        assert "Done:" in shell.screen and "Interrupted" in shell.screen
    assert list(tmp_path.iterdir()) == []


def test_an_interrupt_does_not_wait_for_a_read_that_stalls(terminal, env, issue, tmp_path):
    # Its own time-outs are made endless, so only the interrupt can end it.
    (tmp_path / "sitecustomize.py").write_text("from core.github import transport\ntransport.TIMEOUT = 600\n")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(120)
        env.update(GITHUB_API_URL=f"http://127.0.0.1:{silent.getsockname()[1]}", PYTHONPATH=str(tmp_path))
        with terminal("label bug", issue) as shell, silent.accept()[0] as connection:
            assert connection.recv(4) == b"GET "
            shell.interrupt()
            assert shell.process.wait(60) == 130


def test_an_interrupt_waits_for_the_write_on_its_way_and_sends_no_other(hub, terminal, issue):
    hub.latency = 1
    with terminal("label bug and assign me", issue) as shell:
        hub.wait_for(lambda: any(call.method == "POST" for call in hub.calls), 120)
        shell.interrupt()
        assert (shell.status(), issue.labels, issue.assignees) == (130, ["bug"], [])
        assert "Done:" in shell.screen and "Cancelled:" in shell.screen


def test_undo_says_that_the_terminal_keeps_no_record(ask, issue):
    ask("label bug", issue)
    result = ask("undo", issue)
    assert result.exit_code == 1 and "keeps no record" in result.output and issue.labels == ["bug"]
