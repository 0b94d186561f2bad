"""`mlrej app`."""

from pathlib import Path

import click

from mlrej.reject import MEASURES
from mlrej.scorers import SCORERS
from mlrej.thresholds import RULES
from mlrej_ui.commands.options import home_option, offer_option


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="[default: the first free from 8501]")
@home_option
@click.option("--no-browser", is_flag=True, help="Do not open a browser window.")
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen. Beyond loopback, everyone must sign in.",
)
@click.option("--url", help="The address that people use, behind a proxy. Everyone must sign in.")
@click.option("--demo", is_flag=True, help="Give each visitor a temporary copy of the samples.")
@offer_option("--scorer", SCORERS)
@offer_option("--thresholds", RULES)
@offer_option("--reliability", MEASURES)
def app(
    port: int | None, home: Path | None, no_browser: bool, host: str, url: str | None, demo: bool
) -> None:
    """Start the app."""
    from mlrej_ui.server.start import serve

    serve(port, home, not no_browser, host, url, demo)
