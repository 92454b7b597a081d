"""Makes the README's pictures: a trained agent, and DoorKey-5x5 against the peers."""

import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

from matplotlib.ticker import FormatStrFormatter, LogLocator

from benchmarks import sb3_peer, torch_ac_peer
from benchmarks.held_out import EPISODES
from benchmarks.runs import in_new_process, train
from harness.envs.single import env_from_config
from harness.runs.metrics import Row
from harness.training.playback import picture_of, play_episode
from harness.training.settings import TEST_SEED
from harness.training.stored import open_policy
from harness.viz.curves import AXES, curve_of
from harness.viz.figures import draw_curve, figure_saved_as
from harness.viz.film import Picture, save_gif

RACED, FILMED = "MiniGrid-DoorKey-5x5-v0", "MiniGrid-DoorKey-8x8-v0"
METRIC, TARGET = "eval_return_mean", 0.9
FILMED_LEVELS = 5
PEERS = {"torch-ac": torch_ac_peer, "Stable-Baselines3": sb3_peer}


def our_curve(folder: Path, overrides: list[str]) -> list[Row]:
    """Our clock runs during held-out scores, so the run is made twice: timed, and then scored."""
    train(RACED, folder / "warm-up", "frames=1")
    timed = train(RACED, folder / "timed", *overrides).rows
    scoring = "evaluate_every=1", f"evaluate_episodes={EPISODES}"
    scored = train(RACED, folder / "scored", *overrides, *scoring).rows
    if [row["return_mean"] for row in timed] != [row["return_mean"] for row in scored]:
        raise RuntimeError("The timed run and the scored run differ.")
    return [row | {METRIC: twin[METRIC]} for row, twin in zip(timed, scored, strict=True)]


def time_to_target(rows: list[Row]) -> str:
    reached = [f"in {row['seconds']:.1f} s" for row in rows if row[METRIC] >= TARGET]
    return reached[0] if reached else f"not in {rows[-1]['seconds']:.0f} s"


def draw_race(curves: dict[str, list[Row]], path: Path) -> None:
    with figure_saved_as(path, 7, 3.9) as figure:
        axes = figure.add_subplot(xscale="log", ylim=(0, 1))
        axes.set(title=RACED, xlabel=f"{AXES['seconds']} (log scale)", ylabel="Held-out return")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_minor_formatter("")
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.axhline(TARGET, color="grey", linewidth=0.8, linestyle="--")
        for index, (name, rows) in enumerate(curves.items()):
            line = draw_curve(axes, curve_of([rows], METRIC, "seconds", "mean"), index)
            line.set_label(f"{name}\n{TARGET} {time_to_target(rows)}")
        figure.legend(loc="outside lower center", ncols=len(curves))


def film(run_dir: Path) -> Iterator[Picture]:
    """The first few held-out levels, however they end."""
    policy, config = open_policy(run_dir, None, trust=False)
    with env_from_config(config) as env:
        for level in range(TEST_SEED, TEST_SEED + FILMED_LEVELS):
            for _ in play_episode(policy, env, level, greedy=False):
                yield picture_of(env)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", help="key=value, for our own runs")
    parser.add_argument("--seconds", type=float, default=60, help="of training for each peer")
    parser.add_argument("--out", type=Path, default=Path("docs/images"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        curves = {"This harness": our_curve(Path(folder), arguments.overrides)}
        train(FILMED, Path(folder, "filmed"), *arguments.overrides)
        save_gif(film(Path(folder, "filmed")), arguments.out / "agent.gif")
    for name, peer in PEERS.items():
        curves[name] = in_new_process(peer.learning_curve, RACED, arguments.seconds)
    draw_race(curves, arguments.out / "against-peers.png")
    print(f"| Trainer | Frames/s | Return {TARGET} | Last return |\n" + "|---" * 4 + "|")
    for name, rows in curves.items():
        speed = rows[-1]["frames"] / rows[-1]["seconds"]
        print(f"| {name} | {speed:,.0f} | {time_to_target(rows)} | {rows[-1][METRIC]:.3f} |")


if __name__ == "__main__":
    main()
