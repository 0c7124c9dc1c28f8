"""Commands that keep running."""

import click


@click.command()
@click.option("--once", is_flag=True, help="Play the tour, and exit with 0 only if it all happened.")
@click.option("--model", is_flag=True, help="Use your own model, at your expense, in place of the scripted one.")
def demo(once: bool, model: bool) -> None:
    """Run the real app against a sandbox, with no account or key."""
    from webapp.demo.play import play

    play(once, own_model=model)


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
