"""Commands that keep running."""

import click


@click.command()
def serve() -> None:
    """Take webhooks and, without a broker, do the work too."""
    from core.settings import load_settings
    from webapp import server

    server.serve(load_settings())


@click.command()
def worker() -> None:
    """Work on jobs as part of a cluster."""
    from core.settings import load_settings
    from webapp import server

    server.work(load_settings())
