"""`countersign address`: move the App to another public address."""

import click


@click.command()
@click.argument("url")
@click.option("--anyway", is_flag=True, help="Go on even if URL does not lead to this App's server yet.")
def address(url: str, anyway: bool) -> None:
    """Have GitHub send the App's deliveries to URL from now on."""
    import os

    from core.github.app import App
    from core.settings import load_settings
    from core.tools.catalog import token_permissions
    from webapp.dashboard.sign_in import CALLBACK
    from webapp.setup.address import fault, mark_of_app, move
    from webapp.setup.form import public_address

    settings = load_settings()
    settings.require_app()
    assert settings.github_app_id is not None
    given = public_address(url, settings.github_api_url)
    if not anyway and (cause := fault(given, mark_of_app(settings))):
        raise click.ClickException(f"{cause} Nothing was changed. If it is merely not up yet, add --anyway.")
    app = App(settings.github_api_url, settings.github_app_id, settings.private_key, token_permissions)
    is_stored = move(app, settings, given)

    click.echo(f"GitHub now delivers to {given}/webhook. For the dashboard's links and sign-in to follow:")
    click.echo(f"- In the App's settings on GitHub, set the callback URL to {given}{CALLBACK}")
    if not is_stored or os.environ.get("COUNTERSIGN_URL"):
        click.echo(f"- Set COUNTERSIGN_URL to {given}")
    click.echo("- Restart the server.")
