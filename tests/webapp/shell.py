"""The operator's commands, run in this process with a deployment's settings and no others."""

from click.testing import CliRunner

from core.settings import Settings
from webapp.cli import main


def countersign(env, *arguments, typed=None):
    cleared = dict.fromkeys(name.upper() for name in Settings.model_fields)
    return CliRunner().invoke(main, [str(each) for each in arguments], typed, cleared | env, catch_exceptions=False)
