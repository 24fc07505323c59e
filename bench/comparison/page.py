"""report.html: one file, with no scripts, that fetches nothing."""

import base64
import io
from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from rbfhand import sensors
from rbfhand.arrays import Array
from rbfhand.bench.comparison.measure import errors_of
from rbfhand.bench.comparison.sets import Frames
from rbfhand.evaluation import plots

_STYLE = (
    "body{font:15px/1.45 system-ui,sans-serif;max-width:78em;margin:2em auto;padding:0 1em;color:#222}"
    "table{border-collapse:collapse;margin:1em 0;display:block;overflow-x:auto}img{max-width:100%}"
    "td,th{padding:.25em .7em;text-align:right;border-bottom:1px solid #ddd}td{white-space:nowrap}"
    "td:first-child,th:first-child{text-align:left}"
)
_ACCURACY = {
    "Method": "{method}",
    "Found": "{found:.1%}",
    "MPJPE [mm]": "{mpjpe[0]:.1f} [{mpjpe[1]:.1f}, {mpjpe[2]:.1f}]",
    "Wrist-relative [mm]": "{wrist_relative[0]:.1f} [{wrist_relative[1]:.1f}, {wrist_relative[2]:.1f}]",
    "PCK@20": "{pck20[0]:.3f} [{pck20[1]:.3f}, {pck20[2]:.3f}]",
    "PCK@40": "{pck40[0]:.3f} [{pck40[1]:.3f}, {pck40[2]:.3f}]",
}
_COST = {
    "Method": "{method}",
    "Runtime": "{runtime}",
    "Median [ms]": "{median_ms:.2f}",
    "99th percentile [ms]": "{p99_ms:.2f}",
    "Frames a second": "{per_second:,.0f}",
    "Memory [MB]": "{memory_mb:,.0f}",
    "Size [MB]": "{size_mb:,.2f}",
    "Training samples": "{training_samples:,}",
    "Training [s]": "{training_seconds:,.0f}",
}
_SHOWN = {"typical": 0.5, "poor": 0.9, "worst": 1.0}  # quantiles of each method's error where it found a hand


def _tag(name: str, text: Any) -> str:
    return f"<{name}>{escape(f'{text:.4g}' if isinstance(text, float) else str(text))}</{name}>"


def _table(rows: list[dict[str, Any]]) -> str:
    lines = [
        "".join(_tag("th", name) for name in rows[0]),
        *("".join(_tag("td", cell) for cell in row.values()) for row in rows),
    ]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _list(items: Iterable[str]) -> str:
    return f"<ul>{''.join(_tag('li', item) for item in items)}</ul>"


def _image(figure: Figure, about: str) -> str:
    figure.savefig(file := io.BytesIO(), format="png", dpi=90)
    return f'<img alt="{about}" src="data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}">'


def render(report: dict[str, Any], drawn: list[tuple[Frames, dict[str, Array]]]) -> str:
    machine = "rbfhand {rbfhand} on {platform}, where a 1024 × 1024 float32 product takes {reference_ms:.1f} ms."
    parts = [_tag("h1", "rbfhand against its peers"), _tag("p", machine.format(**report, **report["machine"]))]
    parts.append(_list(report["caveats"]))
    for about, (frames, joints) in zip(report["sets"], drawn, strict=True):
        parts += [_tag("h2", about["name"]), _tag("p", "{frames} frames; the bank {bank}.".format(**about))]
        for columns in (_ACCURACY, _COST):
            parts.append(
                _table([{name: cell.format(**row) for name, cell in columns.items()} for row in about["methods"]])
            )
        parts += [_tag("h3", "Where rbfhand loses"), _list(about["losses"] or ["Nowhere, on this set."])]
        parts += [_charts(about["methods"]), _tag("h3", "Each method's typical and worst frames; the truth is white")]
        parts.append(_examples(frames, joints))
    parts += [_tag("h2", "Studies: MPJPE [mm] on simulated frames")] * bool(report["studies"])
    parts += [_tag("h3", study["title"]) + _table(study["rows"]) for study in report["studies"]]
    parts += [_tag("h2", "Published figures, from other data and machines"), _table(report["published"])]
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>rbfhand bench</title><style>{_STYLE}</style>'
    return "\n".join([head, *parts, "</html>"])


def _charts(rows: list[dict[str, Any]]) -> str:
    figure = Figure((12, 4.2), layout="constrained")
    curves, trade = figure.subplots(1, 2)
    for row in rows:
        curves.plot(row["curves"]["thresholds"], row["curves"]["joints"], label=row["method"])
        mean, low, high = row["mpjpe"]
        trade.errorbar(row["median_ms"], mean, [[max(mean - low, 0)], [max(high - mean, 0)]], fmt="o")
    curves.set(xlabel="error threshold [mm]", ylabel="share of joints within it", xlim=(0, 80), ylim=(0, 1))
    trade.set(xlabel="median time for a frame [ms]", ylabel="MPJPE [mm]", xscale="log", ylim=(0, None))
    trade.tick_params(which="minor", labelbottom=False)
    trade.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    trade.xaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside right center")
    for axes in (curves, trade):
        axes.grid(alpha=0.3, which="both")
    return _image(figure, "Success curves, and accuracy against time")


def _examples(frames: Frames, methods: dict[str, Array]) -> str:
    figure = Figure((2 * len(methods), 5.6), layout="constrained")
    for column, (name, joints) in zip(figure.subplots(len(_SHOWN), len(methods)).T, methods.items(), strict=True):
        errors, found = errors_of(joints, frames).mean(1), np.flatnonzero(np.isfinite(joints[:, 0, 0]))
        for axes, (kind, quantile) in zip(column, _SHOWN.items(), strict=True):
            axes.axis("off")
            if not len(found):
                continue
            index = found[np.argsort(errors[found])[round(quantile * (len(found) - 1))]]
            frame, truth = frames.frames[index], frames.truth[index]
            plots.draw_frame(axes, sensors.named(frames.sensor), frame, truth)
            axes.set_title(f"{name}\n{kind}: {errors[index]:.0f} mm", fontsize=9)
            if frame.camera:
                axes.set(autoscale_on=False)
                plots.draw_bones(axes, frame.camera.project(joints[index]))
                axes.plot(*(points := frame.camera.project(truth)).T, "o", color="white", mec="black", mew=0.4, ms=3)
                (x, y), reach = points.mean(0), 170 * frame.camera.fx / truth[:, 2].mean()
                if frame.pixels.size > 64**2:  # a coarse frame is shown whole
                    axes.set(xlim=(x - reach, x + reach), ylim=(y + 0.8 * reach, y - 0.8 * reach))
    return _image(figure, "Typical and worst frames")
