"""Tries random texts against the parsers' properties: python -m benchmarks.fuzz --seconds 600"""

import random
import time
import traceback
from collections.abc import Callable

import click

from tests.core.properties import PROPERTIES

Check = Callable[[str], None]


@click.command()
@click.argument("parsers", nargs=-1, type=click.Choice(list(PROPERTIES)))
@click.option("--seconds", default=10.0, help="How long to try each parser.")
@click.option("--seed", default=0, help="Another seed tries other texts.")
def main(parsers: tuple[str, ...], seconds: float, seed: int) -> None:
    """Print the shortest form of each text that breaks a property, and fail if there is one."""
    failed = False
    for name in parsers or PROPERTIES:
        check, pieces = PROPERTIES[name]
        chance = random.Random(seed)
        deadline = time.monotonic() + seconds
        tried = 0
        failures = {}
        while time.monotonic() < deadline and len(failures) < 12:
            tried += 1
            parts = chance.choices(pieces, k=chance.randint(1, chance.choice([5, 12, 40])))
            if fault(check, parts):
                parts = shrunk(check, parts)
                failures["".join(parts)] = fault(check, parts)
        click.echo(f"{name}: {tried:,} texts, {len(failures)} failures")
        for text, why in failures.items():
            click.echo(f"  {text!r}\n      {why}")
        failed = failed or bool(failures)
    raise SystemExit(failed)


def fault(check: Check, parts: list[str]) -> str | None:
    try:
        check("".join(parts))
    except Exception as error:
        return f"{type(error).__name__}: {traceback.extract_tb(error.__traceback__)[-1].line}"
    return None


def shrunk(check: Check, parts: list[str]) -> list[str]:
    for at in range(len(parts)):
        shorter = parts[:at] + parts[at + 1 :]
        if fault(check, shorter):
            return shrunk(check, shorter)
    return parts


if __name__ == "__main__":
    main()
