"""`stgeo report`."""

import click


@click.command()
@click.argument("result", metavar="RESULT.gpkg")
@click.option("-o", "--output", required=True, metavar="FILE", help="The HTML page to write.")
@click.option("--gif", metavar="FILE", help="Also write the map through time as an animated GIF.")
@click.option("--overwrite", is_flag=True, help="Replace the outputs if they exist.")
def report(result: str, output: str, gif: str | None, overwrite: bool) -> None:
    """Write one page about a saved result, which opens with no network.

    It holds a summary in sentences, a map with a time slider, charts, the table of events, the
    notices about the input and the settings of the run.
    """
    from ..io.write.writer import check_report
    from ..result import load

    check_report(output, overwrite)
    loaded = load(result)
    files = [loaded.plot.animate(gif, overwrite=overwrite)] if gif else []
    for file in (loaded.report(output, overwrite=overwrite), *files):
        click.echo(f"Wrote {file}")
