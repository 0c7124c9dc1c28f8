"""Holds backports and reverts against real Git on generated histories: python -m benchmarks.cherry_picks"""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.core.tools.histories import compare

AT_ONCE = 500  # histories in one scratch repository


@click.command()
@click.option("--histories", default=10_000, help="How many to try.")
@click.option("--seed", default=0, help="The first history's seed.")
def main(histories: int, seed: int) -> None:
    """Print how often each verdict came up, and fail if a tree was made that Git does not make."""
    seeds = range(seed, seed + histories)
    by_verdict = defaultdict(list)
    for start in range(0, histories, AT_ONCE):
        with TemporaryDirectory() as folder:
            for each, verdict in compare(Path(folder), seeds[start : start + AT_ONCE]).items():
                by_verdict[verdict].append(each)
    for verdict, found in sorted(by_verdict.items()):
        click.echo(f"{verdict}: {len(found):,}, such as the seeds {found[:8]}")
    raise SystemExit(bool(by_verdict["wrong tree"] or by_verdict["conflict only in Git"]))


if __name__ == "__main__":
    main()
