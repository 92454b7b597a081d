"""Prints the table of the shipped exploration baselines, and draws their curves."""

import argparse
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

from benchmarks.exploration import (
    ALL_METHODS_FRAMES,
    BEST_THREE_FRAMES,
    CHECKPOINT_KEYS,
    DEIR_FRAMES,
    mean_height,
    records_of,
)
from harness.reporting.baselines import FOLDER, METHODS, read_baselines
from harness.viz.figures import plot_groups

FIGURE = Path(__file__).parent.parent / "docs" / "images" / "baselines.png"
ENVS = *ALL_METHODS_FRAMES, *BEST_THREE_FRAMES, *DEIR_FRAMES
THRESHOLDS = {"DoorKey": 0.9, "KeyCorridor": 0.8, "MultiRoom": 0.6}
COLUMNS = "Env", "Method", "Seeds", "Final return", "Thousand frames", "Area", "CPU seconds"


def frames_to(threshold: float, record: dict[str, Any]) -> float:
    points = zip(record["updates"]["frames"], record["updates"]["return_mean"], strict=True)
    return next((at for at, value in points if value is not None and value >= threshold), math.inf)


def spread(centre: float, values: Sequence[float], form: str) -> str:
    middle, low, high = (
        "never" if each == math.inf else format(each, form)
        for each in (centre, min(values), max(values))
    )
    return middle if low == high else f"{middle} ({low} to {high})"


def cells(env: str, records: Sequence[dict[str, Any]]) -> list[str]:
    threshold = next(value for family, value in THRESHOLDS.items() if family in env)
    returns = [each["score"]["return_mean"] for each in records]
    frames = [frames_to(threshold, each) / 1000 for each in records]
    areas = list(map(mean_height, records))
    return [
        str(len(records)),
        spread(fmean(returns), returns, ".2f"),
        spread(median(frames), frames, ",.0f"),
        spread(fmean(areas), areas, ".2f"),
        f"{fmean(each['cpu_seconds'] for each in records):.0f}",
    ]


def cpu_hours(records: Sequence[dict[str, Any]]) -> str:
    return f"{sum(each['cpu_seconds'] for each in records) / 3600:.0f} CPU hours"


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in (header, *rows)]
    return "".join([lines[0], f"{'|---' * len(header)}|\n", *lines[1:]])


def table() -> str:
    rows = []
    for env in ENVS:
        name, records = env.removeprefix("MiniGrid-").removesuffix("-v0"), records_of(env, FOLDER)
        for method in METHODS:
            if own := [each for each in records if each["method"] == method]:
                rows.append([name, method, *cells(env, own)])
                name = ""
    return markdown(COLUMNS, rows)


def print_checkpoints(env: str, method: str) -> None:
    records = [each for each in records_of(env, FOLDER) if each["method"] == method]
    if not records:
        raise SystemExit(f"No run of {method} on {env} is shipped.")
    for each in records:
        seed, cpu, score = each["config"]["seed"], each["versions"]["cpu_model"], each["score"]
        minutes = f"{each['cpu_seconds'] / 60:.0f} CPU minutes on {cpu}"
        print(f"seed {seed}: {minutes}, final success rate {score['success_rate']:.2f}")
    print("frames", *records[0]["checkpoints"]["frames"])
    for key in CHECKPOINT_KEYS:
        curves = {f"seed {each['config']['seed']}": each["checkpoints"][key] for each in records}
        curves["mean"] = np.mean([*curves.values()], axis=0)
        for name, curve in curves.items():
            print(key, name, *(f"{value:.2f}" for value in curve))
    for each in records:
        points = zip(each["updates"]["frames"], each["updates"]["return_mean"], strict=True)
        returns = (f"{at}:{value:.2f}" for at, value in points if value is not None)
        print(f"training return seed {each['config']['seed']}", *returns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--checkpoints", nargs=2, metavar=("ID", "METHOD"), help="print only those runs' curves"
    )
    if chosen := parser.parse_args().checkpoints:
        print_checkpoints(*chosen)
        return
    print(table())
    print(cpu_hours([each for env in ENVS for each in records_of(env, FOLDER)]))
    groups = [group._replace(panel=env) for env in ENVS for group in read_baselines(env)]
    plot_groups(groups, ["return_mean"], "frames", "mean", FIGURE)


if __name__ == "__main__":
    main()
