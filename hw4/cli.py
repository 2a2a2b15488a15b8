"""The command line."""

from pathlib import Path

import click

from hw4.errors import Hw4Error


@click.group()
def main() -> None:
    """Maximum-entropy tagging and dependency parsing."""


@main.command()
@click.option("--treebank")
@click.option("--out", type=click.Path(path_type=Path))
@click.option("--homework", is_flag=True)
@click.option("--publish", is_flag=True)
def report(treebank: str | None, out: Path | None, homework: bool, publish: bool) -> None:
    """Build the report."""
    from hw4.report.build import build

    try:
        build(treebank, out, homework=homework, publish=publish)
    except Hw4Error as error:
        raise click.ClickException(str(error)) from None
