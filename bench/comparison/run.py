"""The whole comparison."""

import json
import logging
import platform
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import rbfhand
from rbfhand.bench.comparison import banks, page, sets, studies
from rbfhand.bench.comparison.measure import measure
from rbfhand.bench.comparison.methods import NAMES
from rbfhand.bench.speed import reference_ms
from rbfhand.errors import log_progress
from rbfhand.io.files import replacing
from rbfhand.options import CNNS
from rbfhand.sensors import named

FORMAT = 1
PUBLISHED = [
    {"method": "Tapor", "data": "TAPOR's real recordings", "figure": "MPJPE 22.6 mm, PCK@40 0.904"},
    {"method": "NanoTapor", "data": "TAPOR's real recordings", "figure": "MPJPE 32.7 mm, PCK@40 0.724"},
    {"method": "2019 paper", "data": "a Core i7-4790", "figure": "about 1 s a frame, 3 days of training, 64 GB"},
]
_CAVEATS = [
    "Every method was trained on rbfhand's simulator alone. On simulated frames that favours all of them over methods "
    "trained on other data. rbfhand's fit also draws the same hand model as the simulator.",
    "A hand that is not found costs 100 mm a joint. Brackets hold 95% bootstrap intervals over frames; for a "
    "recording, whose frames are alike, they are too narrow.",
    "Times are processor time for one frame at a time on one thread, finding the hand included, on a second pass over "
    "the frames. Memory is that of the method's own process after it, with its libraries. Training is processor time.",
    "Nearest neighbour and the forest replace only the specialists, on the same descriptors and samples, with no model "
    "fit: their peer is “rbfhand, no fit”.",
    "The 2019 paper's method and the DeepPrior++-style CNN cannot find a hand. They get its box, side and rough size "
    "from rbfhand's search, whose time is in theirs. That CNN is far smaller than DeepPrior++.",
]

log = logging.getLogger("rbfhand")


def compare(
    output: Path, chosen: list[sets.Frames], sensors: list[str], count: int, quick: bool, study: bool
) -> dict[str, Any]:
    """Write report.json and report.html, and return the first. With no `chosen` sets, `sensors` get simulated ones."""
    sensors = list(dict.fromkeys(frames.sensor for frames in chosen)) or sensors
    report: dict[str, Any] = {"format": FORMAT, "rbfhand": rbfhand.__version__, "quick": quick}
    report["machine"] = {"platform": platform.platform(), "reference_ms": reference_ms()}
    # A quick run is mostly compiling and importing, on one core, so its sensors go side by side.
    with ProcessPoolExecutor(len(sensors) if quick else 1, get_context("spawn"), log_progress) as pool:
        parts = [
            pool.submit(_compare, sensor, [frames for frames in chosen if frames.sensor == sensor], count, quick, study)
            for sensor in sensors
        ]
        tables, drawn, studied = (list(chain(*lists)) for lists in zip(*(part.result() for part in parts), strict=True))
    report |= {"sets": tables, "studies": studied}
    report |= {"published": PUBLISHED, "caveats": _caveats(report)}
    with replacing(output / "report.json") as file:
        file.write(json.dumps(report, indent=1).encode())
    with replacing(output / "report.html") as file:
        file.write(page.render(report, drawn).encode(errors="backslashreplace"))
    return report


def _compare(sensor: str, own: list[sets.Frames], count: int, quick: bool, study: bool) -> tuple[list[Any], ...]:
    """One sensor's part: the report's sets, each one's frames and joints, and the studies."""
    own, measured, tables, drawn, studied = own or sets.simulated(sensor, count), {}, [], [], []
    log.info("Building or opening the %s banks.", sensor)
    kept = {kind: banks.built(sensor, kind, quick=quick) for kind in named(sensor).methods if kind not in CNNS}
    for name in NAMES[sensor]:
        log.info("Measuring %s on %s frames.", name, sensor)
        measured[name] = measure(name, kept, own)
    for index, frames in enumerate(own):
        rows = [results[index][0] for results in measured.values()]
        about = {"name": frames.name, "sensor": sensor, "frames": len(frames.frames), "bank": kept["rbfn"].path.name}
        tables.append(about | {"methods": rows, "losses": _losses(rows)})
        drawn.append((frames, {name: results[index][1] for name, results in measured.items()}))
    for title, rows in getattr(studies, f"{sensor}_studies")(kept, max(count // 4, 8)) if study else ():
        log.info("Studied %s.", title)
        studied.append({"title": title, "rows": rows})
    return tables, drawn, studied


def _losses(rows: list[dict[str, Any]]) -> list[str]:
    """Each measure in which a method that is not ours does better than the first row."""
    measures = {
        "MPJPE": lambda row: row["mpjpe"][0],
        "wrist-relative error": lambda row: row["wrist_relative"][0],
        "PCK@40": lambda row: -row["pck40"][0],
        "hands found": lambda row: -row["found"],
        "median latency": lambda row: row["median_ms"],
        "memory": lambda row: row["memory_mb"],
        "size": lambda row: row["size_mb"],
        "training time": lambda row: row["training_seconds"],
    }
    others = [row for row in rows if not row["method"].startswith("rbfhand")]
    better = {name: [row["method"] for row in others if of(row) < of(rows[0])] for name, of in measures.items()}
    return [f"{name}: to {', '.join(methods)}" for name, methods in better.items() if methods]


def _caveats(report: dict[str, Any]) -> list[str]:
    quick = "This is a quick run: few frames, and small banks, which weaken every method that has one. Do not cite it."
    tapor = (
        "This Tapor learned from {training_samples:,} simulated frames, each once, in {training_seconds:,} seconds of "
        "one core. The paper's learned from 5.3 M: 200 passes over 26,557 real frames. More training would improve it."
    )
    rows = [row for frames in report["sets"] for row in frames["methods"] if row["method"] == "Tapor"]
    return [quick] * report["quick"] + [tapor.format(**row) for row in rows[:1]] + _CAVEATS
