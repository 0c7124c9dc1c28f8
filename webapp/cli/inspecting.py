"""Commands that show what the app would do, with no call to GitHub."""

import json
from collections.abc import Mapping
from pathlib import Path

import click

from core import extras
from webapp.cli import arguments

_EVALS = ["routing", "intent", "labels", "duplicates", "locate"]


@click.command()
@arguments.request
@click.option(
    "--on",
    type=click.Choice(["issue", "pull", "discussion"], case_sensitive=False),
    help="Where it is written. Without this, at the terminal.",
)
@arguments.config_file
@arguments.as_json
def route(text: str, on: str | None, config_file: Path | None, as_json: bool) -> None:
    """Show the presets and workers that a request would get."""
    from core.evals.routing import route_with

    settings, config = arguments.load(config_file)
    chosen = route_with(arguments.evaluator(settings), config, text, on or "issue", personal=on is None)
    note = chosen.note.model_dump(by_alias=True)
    shown = {"action": note["action"], "presets": chosen.presets, **note, **chosen.model_dump(exclude={"note"})}
    if as_json:
        click.echo(json.dumps(shown))
        return
    shown["probabilities"] = [f"{name} {value:.2f}" for name, value in chosen.probabilities.items() if value >= 0.01]
    for name, value in shown.items():
        if value in ("", []):
            continue
        label = name.replace("_", " ")
        text = ", ".join(value) if isinstance(value, list) else value
        click.echo(f"{label:<21}{text}")


@click.command()
@click.option("--preset", "wanted", multiple=True, metavar="NAME", help="Only this preset's tools. May be repeated.")
@arguments.as_json
def tools(wanted: tuple[str, ...], as_json: bool) -> None:
    """List the tools, exactly as a model gets them."""
    from core.tools import catalog
    from core.tools.presets import presets, tool_names

    known = click.Choice(list(presets()), case_sensitive=False)
    chosen = [known.convert(name.strip().replace("_", "-"), None, None) for name in wanted]
    names = tool_names(chosen, personal=True) if chosen else list(catalog.tools())
    definitions = [catalog.definition(name) for name in names]
    if as_json:
        click.echo(json.dumps(definitions, separators=(",", ":")))
    else:
        _echo_table({definition["name"]: definition["description"] for definition in definitions})


@click.group()
def config() -> None:
    """Work with a repository's countersign.yml."""


@config.command()
@click.argument("file", type=arguments.FILE)
def check(file: Path) -> None:
    """Validate FILE, and print the policy that it gives under COUNTERSIGN_POLICY."""
    from core.commands import config_check, shortcuts
    from core.config.parse import describe

    settings, effective = arguments.load(file)
    mistakes = list(shortcuts.mistakes(effective))
    for mistake in mistakes[:-1]:
        click.echo(f"Error: {mistake}", err=True)
    if mistakes:
        raise mistakes[-1]
    click.echo(describe(effective), nl=False)
    for problem in config_check.warnings(effective, has_model=settings.countersign_model is not None):
        click.echo(f"Warning: {problem}", err=True)


@config.command()
def schema() -> None:
    """Print the file's JSON Schema, for editors."""
    from core.config.parse import json_schema

    click.echo(json.dumps(json_schema(), indent=2))


@click.command("eval")
@click.argument("kind", type=click.Choice(_EVALS, case_sensitive=False))
@click.argument("file", type=arguments.FILE)
@click.option("--train", type=arguments.FILE, help="For labels: the issues to learn from.")
@click.option("--predictions", type=click.Path(dir_okay=False, path_type=Path), help="Write a JSON line for each row.")
@arguments.config_file
@arguments.as_json
def evaluate(
    kind: str, file: Path, train: Path | None, predictions: Path | None, config_file: Path | None, as_json: bool
) -> None:
    """Score the configured judges on FILE.

    It is JSON Lines or CSV, plain or gzipped.
    """
    from core.evals.rows import read_rows

    if (kind == "labels") != bool(train):
        raise click.UsageError("`eval labels` needs --train FILE, and no other kind takes it.")
    inputs = [path for path in (file, train, config_file) if path]
    if predictions and predictions.exists() and any(predictions.samefile(path) for path in inputs):
        raise click.UsageError("--predictions names an input, which it would overwrite.")
    if predictions and not predictions.parent.is_dir():
        raise click.UsageError("--predictions names a file in a folder that does not exist.")
    rows = read_rows(file)
    if kind in ("labels", "duplicates"):
        extras.require("learn", f"`eval {kind}`")
        from core.evals.learning import score_duplicates, score_labels

        predicted, scores = score_labels(rows, read_rows(train)) if train else score_duplicates(rows)
    elif kind == "locate":
        from core.evals.locate import score_locate

        predicted, scores = score_locate(rows, file.parent)
    else:
        from core.evals.intent import score_intent
        from core.evals.routing import score_routing

        settings, policy = arguments.load(config_file)
        score = score_intent if kind == "intent" else score_routing
        predicted, scores = score(rows, arguments.evaluator(settings), policy)
    if predictions:
        predictions.write_text("".join(f"{json.dumps(each)}\n" for each in predicted))
    if as_json:
        click.echo(json.dumps(scores))
    else:
        _echo_table({name: round(value, 3) for name, value in scores.items()})
    if scores.get("evaluator_failures"):
        raise click.ClickException("The evaluator failed on some rows, so these scores are not its own.")


def _echo_table(rows: Mapping[str, object]) -> None:
    width = max(len(name) for name in rows)
    click.echo("\n".join(f"{name:<{width}}  {value}" for name, value in rows.items()))


COMMANDS = [route, tools, config, evaluate]
