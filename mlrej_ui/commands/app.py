"""`mlrej app`."""

from pathlib import Path

import click

from mlrej_ui.commands.options import home_option


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="[default: the first free from 8501]")
@home_option
@click.option("--no-browser", is_flag=True, help="Do not open a browser window.")
def app(port: int | None, home: Path | None, no_browser: bool) -> None:
    """Start the app."""
    from mlrej_ui.server import serve

    serve(port, home, not no_browser)
