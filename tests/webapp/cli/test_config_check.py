"""What `config check` says of the sentences in a config."""

import pytest

from core.commands import shortcuts
from core.domain.config import Config
from tests.webapp.cli.shell import run


def check(folder, text, **options):
    (folder / "c.yml").write_text(text)
    return run(folder, "config", "check", folder / "c.yml", **options)


def saying(text):
    return Config.model_validate({"shortcuts": {"hello": f'comment "{text}"'}})


def test_a_mistyped_placeholder_is_an_error(tmp_path):
    result = check(tmp_path, """shortcuts: {hello: 'comment "Thanks, {autor}."'}""")
    assert result.exit_code == 1 and "`{autor}`" in result.stderr and "Write `{author}`" in result.stderr


def test_an_unknown_placeholder_is_a_warning(tmp_path):
    result = check(tmp_path, """shortcuts: {hello: 'comment "Thanks, {user}."'}""")
    assert result.exit_code == 0 and "Warning" in result.stderr and "`{user}`" in result.stderr


@pytest.mark.parametrize("typed", ["{auhtor}", "{Authors}", "{{author}}", "{{ sender }}", "{sendr}"])
def test_slips(typed):
    assert len(list(shortcuts.mistakes(saying(typed)))) == 1


@pytest.mark.parametrize("text", ["@{ Author }", "{issue-author}", "`{autor}`", "${HOME}", "{}", "https://a.org/{id}"])
def test_braces_that_are_meant(text):
    assert [*shortcuts.mistakes(saying(text)), *shortcuts.unknown_placeholders(saying(text))] == []


def test_an_automation_that_is_no_command_is_named_unless_there_is_a_model(tmp_path, model):
    config = """
automations:
  - {event: issues.opened, request: "@countersign: label needs triage and assign the author"}
  - {event: issues.opened, request: lable bug}
"""
    result = check(tmp_path, config)
    assert result.exit_code == 0 and result.stderr.count("Warning") == 1 and "`lable bug`" in result.stderr
    assert check(tmp_path, config, env=model.env()).stderr == ""


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("other: close #12", "line 2: YAML takes `#`"),
        ("other:\n    do: close as duplicate of #12", "line 3: YAML takes `#`"),
        ("typo: close and lable bug", "`lable bug`. Did you mean `label bug`?"),
        ("""quotes: 'comment "Press "Save" first."'""", "between “ and ”"),
        ("base: {do: change the base to main, who: author}", "only what happens at once"),
    ],
)
def test_a_slip_in_a_shortcut_gets_advice(tmp_path, line, advice):
    result = check(tmp_path, f"shortcuts:\n  {line}\n")
    assert result.exit_code == 1 and advice in result.stderr


def test_a_comment_beside_a_shortcut_is_no_slip(tmp_path):
    text = "shortcuts:\n  a: close # see #12\n  b: 'close #12' #13 too\nbudgets:\n  turns: 5 #30 before\n"
    assert check(tmp_path, text).exit_code == 0


def test_an_open_shortcut_that_would_need_approval_is_a_warning(tmp_path):
    text = "shortcuts: {go: {do: unhold, who: author}, ship: {do: label automerge, who: anyone}, free: unhold}"
    result = check(tmp_path, text)
    assert result.exit_code == 0 and result.stderr.count("will be refused to contributors") == 2
