"""A report's main figures, as the manual's tables."""

from typing import Any

from rbfhand.bench.tables import Table


def tables(report: dict[str, Any]) -> dict[str, Table]:
    """For each sensor, every method's MPJPE on each set, and its costs on the last; and the studies."""
    found = {}
    for sensor in dict.fromkeys(about["sensor"] for about in report["sets"]):
        own = [about for about in report["sets"] if about["sensor"] == sensor]
        rows = [["MPJPE [mm]", *(about["name"] for about in own), "Time [ms]", "Size [MB]", "Training [s]"]]
        for results in zip(*(about["methods"] for about in own), strict=True):
            costs = "{median_ms:.2f} {size_mb:,.1f} {training_seconds:,.0f}".format(**results[-1]).split()
            rows.append([results[0]["method"], *(f"{result['mpjpe'][0]:.1f}" for result in results), *costs])
        found[f"{sensor}-methods"] = rows
    studies = [["Study", "Settings", "Results, in that order"]]
    for study in report["studies"]:
        columns = {name: ", ".join(_text(row[name]) for row in study["rows"]) for name in study["rows"][0]}
        listed = "; ".join(f"{name}: {text}" for name, text in columns.items() if name not in ("setting", "frames"))
        studies.append([study["title"], ", ".join(str(row["setting"]) for row in study["rows"]), listed])
    return found | {"studies": studies}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.1f}"
