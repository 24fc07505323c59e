"""`rbfhand bench`."""

from pathlib import Path
from typing import Any

import click

from rbfhand.cli.common import PATH, POSITIVE, SENSORS, given
from rbfhand.errors import check_extra


@click.command("bench")
@click.argument("datasets", nargs=-1, type=PATH)
@click.option(
    "--output", "-o", type=PATH, required=True, metavar="DIR", help="Write report.json and report.html there."
)
@click.option("--quick", is_flag=True, help="Few frames, small banks and no studies.")
@click.option("--frames", type=click.IntRange(8, 20000), help="From each set, at most.  [default: 1000; --quick 80]")
@click.option("--studies/--no-studies", default=None, help="The papers' studies.  [default: on generated frames]")
@click.option("--sensor", type=SENSORS, help="Only this kind of frame.")
@click.option("--lens", type=click.Choice([55, 110]), help="That of thermal sets, in place of what their files say.")
@click.option("--intrinsics", metavar="FILE|fx,fy,cx,cy", help="The sets' camera, in place of their files'.")
@click.option("--depth-unit", type=POSITIVE, metavar="MM", help="The pixels' unit, if not millimetres or metres.")
def command(
    datasets: tuple[Path, ...], output: Path, quick: bool, frames: int | None, studies: bool | None, **options: Any
) -> None:
    """Compare rbfhand with its peers, on generated frames or on any sets that `evaluate` reads."""
    from rbfhand.io.files import check_writable

    check_extra("bench", "the comparison", "onnx", "onnxruntime", "psutil", "torch")
    check_writable(output / "report.json")
    from rbfhand.bench.comparison.run import compare
    from rbfhand.bench.comparison.sets import read

    sensors = [options["sensor"]] if options["sensor"] else ["thermal", "depth"]
    study = not (quick or datasets) if studies is None else studies
    count = frames or (80 if quick else 1000)
    report = compare(output, [read(path, given(options), count) for path in datasets], sensors, count, quick, study)
    for about in report["sets"]:
        click.echo(about["name"])
        for row in about["methods"]:
            click.echo("  {method:22} {mpjpe[0]:6.1f} mm {median_ms:7.2f} ms".format(**row))
    click.echo(output / "report.html")
