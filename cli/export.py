"""`rbfhand export`."""

from pathlib import Path

import click

from rbfhand.cli.common import PATH, protect

_FORMATS = ("onnx", "tflite", "c")
_FRAMES = 100


@click.command("export")
@click.option("--output", "-o", type=PATH, required=True, metavar="DIR", help="Write the files there.")
@click.option("--method", type=click.Choice(["nano", "tapor"]), help="Which shipped model.  [default: nano]")
@click.option("--model", type=PATH, metavar="FILE", help="A model from `rbfhand train` instead.")
@click.option(
    "--format", "formats", type=click.Choice(_FORMATS), multiple=True, help="Only this one; c needs no extra."
)
def command(output: Path, method: str | None, model: Path | None, formats: tuple[str, ...]) -> None:
    """Write NanoTapor as ONNX, int8 TFLite and C, or Tapor as ONNX. Each is first run and checked."""
    from rbfhand.cnn.export import checked
    from rbfhand.cnn.model_file import ModelFile, shipped
    from rbfhand.cnn.nano.model import Weights
    from rbfhand.io.files import replacing
    from rbfhand.synth.thermal.training_sets import test_frames

    file = ModelFile(model or shipped(method or "nano"), method)
    if file.kind == "tapor" and set(formats) - {"onnx"}:
        raise click.UsageError("Tapor is exported as onnx only")
    images = test_frames(_FRAMES).images
    if file.kind == "tapor":
        exports = [checked.tapor_as_onnx(file.path, images)]
    else:
        weights = Weights.load(file.path)
        exports = [
            getattr(checked, f"as_{name}")(weights, images) for name in _FORMATS if name in (formats or _FORMATS)
        ]
    protect([model], *(output / name for export in exports for name in export.files))
    for export in exports:
        for name, content in export.files.items():
            with replacing(output / name) as target:
                target.write(content)
        click.echo(f"{', '.join(export.files)}: {export.check}")
