"""The manual's commands run, its YAML loads and its links lead somewhere."""

import gzip
import re
import shlex
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from core.config.parse import effective_config, load_policy
from core.domain.config import Config, Policy
from tests.webapp.cli.shell import run
from webapp.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {
    page: MarkdownIt("js-default").parse(page.read_text(encoding="utf-8"))
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
BLOCKS = [token for tokens in PAGES.values() for token in tokens if token.type in ("fence", "code_block")]
LINES = sorted(
    {line for block in BLOCKS for line in re.findall(r"^(?:\$ )?(?:\S*/)?countersign (.*)", block.content, re.M)}
)
NEED_NO_SERVER = ("ask", "route", "tools", "config", "eval")


def inline(page, kind):
    return [child for token in PAGES[page] for child in token.children or () if child.type == kind]


def command_of(words):
    """The command that these words name, and the rest of them."""
    command = main
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    return command, words


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    Path(".github").mkdir()
    Path(".github/countersign.yml").write_text("respond_to: write")
    Path("requests.jsonl").write_text('{"message": "why is CI red?", "accept": ["ci-ops"]}')
    issues = "repo,label,title\n" + "a,bug,It crashes\na,question,How do I start it?\n" * 20
    Path("new.csv").write_text(issues)
    Path("history.csv.gz").write_bytes(gzip.compress(issues.encode()))
    return tmp_path


@pytest.mark.parametrize("line", LINES)
def test_example_commands_parse_and_run(line, folder, hub, repo, model):
    words = shlex.split(line.partition(" > ")[0], comments=True)
    command, rest = command_of(words)
    command.make_context("countersign", rest)
    if words[0] in NEED_NO_SERVER:
        for number in range(1, 15):
            (hub.writer.open_pull if number == 14 else hub.stranger.open_issue)(repo, "It crashes")
        env = {"GITHUB_API_URL": hub.url, "GITHUB_TOKEN": hub.personal_token("maintainer"), **model.evaluator_env()}
        result = run(folder, *words, env=env)
        assert result.exit_code == 0 and result.stdout, result.output


def test_commands_and_options_named_in_the_text_exist():
    spans = [span.content.split() for page in PAGES for span in inline(page, "code_inline")]
    named = [words[1:] for words in spans if words[:1] == ["countersign"]]
    assert len(named) > 10 and len(LINES) > 10
    for command, rest in map(command_of, named):
        options = {"--help", *(name for parameter in command.params for name in parameter.opts)}
        assert {word for word in rest if word.startswith("--")} <= options, rest


def test_yaml_examples_load(tmp_path):
    examples = [block.content for block in BLOCKS if block.info == "yaml"]
    assert len(examples) > 3
    for text in examples:
        if text.partition(":")[0] in Policy.model_fields:
            (tmp_path / "policy.yml").write_text(text)
            assert load_policy(tmp_path / "policy.yml") != Policy()
        else:
            assert isinstance(effective_config(text.encode(), Policy()), Config)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = [each.attrs.get("href") or each.attrs["src"] for each in inline(page, "link_open") + inline(page, "image")]
    for path, _, anchor in (link.partition("#") for link in links if ":" not in link):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        if anchor and target in PAGES:
            tokens = PAGES[target]
            headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], path
