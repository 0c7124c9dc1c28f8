"""Commands for the operator."""

import click

COMMANDS: list[click.Command] = []
