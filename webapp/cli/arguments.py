"""Arguments that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from core.text.references import without_leading_mention

if TYPE_CHECKING:
    from core.domain.config import Config
    from core.models.evaluator import Evaluator
    from core.settings import Settings

LONGEST_REQUEST = 65_536  # that of a comment

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _request(_: click.Context, __: click.Parameter, words: tuple[str, ...]) -> str:
    text = without_leading_mention(" ".join(words), "countersign")
    if not 0 < len(text) <= LONGEST_REQUEST:
        raise click.BadParameter(f"A request has from 1 to {LONGEST_REQUEST:,} characters.")
    if text != text.encode(errors="replace").decode():  # Python gives an argument's invalid bytes as surrogates
        raise click.BadParameter("It is not valid UTF-8.")
    return text.replace("\r\n", "\n")


request = click.argument("text", nargs=-1, required=True, callback=_request)
config_file = click.option("--config", "config_file", type=FILE, help="A repository's countersign.yml to apply.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def load(path: Path | None) -> tuple["Settings", "Config"]:
    """The settings, and the config that this file gives under the operator's policy."""
    import logging

    from core import logs
    from core.config.parse import effective_config, load_policy
    from core.settings import load_settings

    settings = load_settings()
    logs.configure(settings.secrets(), logging.WARNING)
    policy = load_policy(settings.countersign_policy)
    return settings, effective_config(path.read_bytes() if path else None, policy, str(path))


def evaluator(settings: "Settings") -> "Evaluator | None":
    from core.models.chat import Models
    from core.models.evaluator_choice import make_evaluator

    models = Models(settings)
    models.check()
    return make_evaluator(settings, models)
