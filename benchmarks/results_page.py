"""Turns the recorded runs into docs/results/scores.md."""

import ast
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from statistics import mean, median
from typing import Any

import harness
from harness.experiment.recipes import load_config, read_recipe, recipe_index

RECORDS = Path(__file__).with_name("results.jsonl")
PAGE = Path(__file__).parent.parent / "docs" / "results" / "scores.md"
SOLVED = 0.95
LEARNER_FOLDERS = ("algorithms", "collection", "models", "optim", "rewards")

RL_ZOO_RETURNS = {
    "DoorKey-5x5-v0": 0.964,
    "Empty-Random-5x5-v0": 0.968,
    "FourRooms-v0": 0.573,
    "GoToDoor-5x5-v0": 0.525,
    "KeyCorridorS3R1-v0": 0.949,
    "LockedRoom-v0": 0,
    "MultiRoom-N4-S5-v0": 0,
    "ObstructedMaze-2Dlh-v0": 0,
    "PutNear-6x6-N2-v0": 0.612,
    "RedBlueDoors-6x6-v0": 0.860,
    "Unlock-v0": 0.963,
}

INTRODUCTION = """\
# Scores

This page shows what `python -m harness.train ID` achieves on each task. **Their own recipes solve {solved} of the {total}
MiniGrid ids**, and **the single recipe [`general`](#the-recipe-general) solves {general_solved}**. `general` is PPO over a
[built-in mapper and path planner](../guide/policies.md#the-map-policy), so it is not comparable with a network that sees only the view.

A task is solved when every listed seed succeeds on 95% of 1,000 held-out levels, with sampled actions. Training is
reinforcement learning from scratch, and the policy sees only the observation. The WFC ids are left out, and so is Playground,
which gives no reward.

With their own recipes, the median MiniGrid id takes {median:.0f} CPU seconds, and the core 20 of `harness.get_all_environments()`
take {core} together. Each id counts at the mean of its seeds.

## Method

`python -m benchmarks.results` trains the runs and writes this page. It takes a pattern of ids, `--general` and `--seeds`, and
repeats a run if its recipe, the learner's source or the CPU has changed. {outdated} of the {run_count} runs were made with another
version of the learner's source than the present one.

Another kind of CPU has another speed. It can also round differently, which changes a run as another seed would.
{other_cpus}

MultiRoom-N4-S5-v0 has six rooms, and v1 has four. Some levels of ObstructedMaze's 2Dlhb-v0, 1Q-v0 and 2Q-v0 lack a key that they
need. These ids are scored on the other levels, whose number is given. The unsolvable levels keep `general` from its stop rule of
99%, so it is given `frames=1e6` there.

| Column | Meaning |
|---|---|
| Aids | The recipe's bonus, curriculum or subset of the actions. A "state" bonus reads the simulator during training. |
| Distinct starts | How many of the 1,000 levels differ at reset. Where there are few, training has met them all, and the score says nothing about generalization. |
| Seeds | The training seeds. No recipe was tuned on a seed that is listed for it. |
| Success | In the real minigrid. A score from `--engine`, which plays on [the engine](../internals/engine.md) instead, would be marked so. |
| Return | The mean when training stopped. The stop rules ask for success, and at most for a return of 0.93, so most returns are below the optimum. |
| RL Zoo | The PPO return that RL Baselines3 Zoo publishes, after a fixed budget and with other settings. |
| CPU seconds | The whole process, on one thread of an {cpus} with a warm compile cache. Two runs at a time shared the machine. |

## Each task's own recipe

| Id | Recipe | Aids | Distinct starts | Seeds | Success | Return | RL Zoo | Million frames | CPU seconds |
|---|---|---|---|---|---|---|---|---|---|
"""  # noqa: E501

GENERAL = """
## The recipe `general`

**{solved} of these {count} runs solve their task**, and the slowest took {slowest} CPU seconds. One seed of every id takes {minutes} CPU minutes
in all. The 15 ids that take longest have ten seeds, and the rest have three.

| Id | Seeds | Success | Mean return | Median million frames | CPU seconds |
|---|---|---|---|---|---|
"""  # noqa: E501


def reported_ids() -> list[str]:
    known = harness.get_all_environments(registry=True)
    grids = [name for name in known if name.startswith("MiniGrid")]
    babyai = [name for name in known if name.startswith("BabyAI") and name in recipe_index()]
    return [name for name in grids if "-WFC-" not in name and "Playground" not in name] + babyai


def recipe_digest(env_id: str, is_general: bool = False) -> str:
    """Of the recipe as it is written, since a loaded config also holds defaults."""
    name, *overrides = ["general"] if is_general else recipe_index()[env_id]
    return _digest(json.dumps([read_recipe(name), overrides], sort_keys=True))


@cache
def learner_digest() -> str:
    """Of the code that turns frames into weights, without its comments and docstrings."""
    package, sources = Path(harness.__file__).parent, []
    for folder in LEARNER_FOLDERS:
        for path in sorted((package / folder).rglob("*.py")):
            tree = ast.parse(path.read_text())
            for node in ast.walk(tree):
                if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                    node.value.value = None
            sources.append(ast.unparse(tree))
    return _digest("".join(sources))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def recipe_records(is_general: bool) -> list[Any]:
    """The runs of today's recipes, oldest first."""
    records = [json.loads(line) for line in RECORDS.read_text().splitlines()]
    digests = {name: recipe_digest(name, is_general) for name in {each["id"] for each in records}}
    return [record for record in records if record["recipe"] == digests[record["id"]]]


def current_records(is_general: bool = False) -> dict[str, dict[int, Any]]:
    """By id and seed, the newest runs of today's recipes."""
    found: dict[str, dict[int, Any]] = defaultdict(dict)
    for record in recipe_records(is_general):
        found[record["id"]][record["seed"]] = record
    return found


def cpu_names(runs: Iterable[Any]) -> str:
    return " and ".join(sorted({run["cpu"] for run in runs}))


def runs_on_other_cpus() -> str:
    """Names the misses among them, which a repeat on another CPU must not hide."""
    runs = {}
    for is_general, recipe in ((False, "its recipe"), (True, "`general`")):
        listed = current_records(is_general)
        for run in recipe_records(is_general):
            name, seed, cpu = run["id"], run["seed"], run["cpu"]
            if cpu != listed[name][seed]["cpu"]:
                runs[name, recipe, seed, cpu] = run
    if not runs:
        return "These runs have not been repeated on another."
    misses = [
        f"{name.removeprefix('MiniGrid-')} with {recipe}: {success_cell(run)} on seed {seed}"
        for (name, recipe, seed, _), run in runs.items()
        if run["success"] < SOLVED
    ]
    count = f"Of {len(runs)} earlier runs of the same recipes and seeds on other CPUs"
    return f"{count}, **{len(misses)} missed**" + (f" ({'; '.join(misses)})." if misses else ".")


def aids(env_id: str) -> str:
    config, named = load_config(env_id)[1], []
    if bonus := config.get("bonus"):
        name = bonus["func"].removeprefix("harness.")
        named.append(f"{name} (state)" if bonus.get("key") == "state" else name)
    if config.get("curriculum"):
        named.append("curriculum")
    if config.get("auxiliary_envs"):
        named.append(f"a map, {len(config['auxiliary_envs'])} other levels")
    actions = config["policy"].get("actions", harness.get_num_actions(env_id))
    if (count := actions if isinstance(actions, int) else len(actions)) < 7:
        named.append(f"{count} actions")
    return ", ".join(named)


def success_cell(run: dict[str, Any]) -> str:
    return f"{run['success']:.1%}" + " (engine)" * (run["backend"] == "native")


def levels_played(runs: list[Any]) -> str:
    return f" of {runs[0]['levels']}" if runs and runs[0]["levels"] < 1000 else ""


def row(env_id: str, runs: list[Any]) -> str:
    def column(text: Any) -> str:
        return " / ".join(map(text, runs))

    def shared(text: Any) -> str:
        return column(text) if len(set(map(text, runs))) != 1 else text(runs[0])

    name = env_id.removeprefix("MiniGrid-")
    cells = [
        name,
        recipe_index()[env_id][0],
        aids(env_id),
        shared(lambda run: f"{run['distinct_starts']:,}"),
        column(lambda run: str(run["seed"])) or "not run",
        column(success_cell) + levels_played(runs),
        column(lambda run: f"{run['return']:.3f}"),
        f"{RL_ZOO_RETURNS[name]:.3f}" if name in RL_ZOO_RETURNS else "",
        column(lambda run: f"{run['frames'] / 1e6:.2f}" + " (timed out)" * run["was_cut"]),
        column(lambda run: f"{run['cpu_seconds']:.0f}"),
    ]
    return f"| {' | '.join(cells)} |\n"


def mean_seconds(runs: list[Any]) -> float:
    return mean(run["cpu_seconds"] for run in runs)


def core_seconds(runs: dict[str, list[Any]]) -> str:
    core = [runs[name] for name in harness.get_all_environments()]
    return f"{sum(map(mean_seconds, core)):.0f}" if all(core) else "an unknown number of"


def runs_by_id(is_general: bool) -> dict[str, list[Any]]:
    records = current_records(is_general)
    return {name: [run for _, run in sorted(records[name].items())] for name in reported_ids()}


def solved_count(grids: list[list[Any]]) -> int:
    """How many ids are solved on every seed."""
    return sum(all(run["success"] >= SOLVED for run in own) for own in grids if own)


def general_row(env_id: str, runs: list[Any]) -> str:
    cells = [
        env_id.removeprefix("MiniGrid-"),
        ", ".join(str(run["seed"]) for run in runs),
        " / ".join(map(success_cell, runs)) + levels_played(runs),
        f"{mean(run['return'] for run in runs):.3f}",
        f"{median(run['frames'] for run in runs) / 1e6:.2f}",
        " / ".join(f"{run['cpu_seconds']:.0f}" + " (timed out)" * run["was_cut"] for run in runs),
    ]
    return f"| {' | '.join(cells)} |\n"


def general_section(by_id: dict[str, list[Any]]) -> str:
    played = {name: runs for name, runs in by_id.items() if runs}
    seconds = [[run["cpu_seconds"] for run in runs] for runs in played.values()]
    heading = GENERAL.format(
        solved=sum(run["success"] >= SOLVED for runs in played.values() for run in runs),
        count=sum(map(len, seconds)),
        slowest=round(max(map(max, seconds), default=0)),
        minutes=round(sum(map(mean, seconds)) / 60),
    )
    return heading + "".join(general_row(name, runs) for name, runs in played.items())


def page_text() -> str:
    runs, general = runs_by_id(is_general=False), runs_by_id(is_general=True)
    grids = [name for name in runs if name.startswith("MiniGrid")]
    listed = [run for own in (*runs.values(), *general.values()) for run in own]
    introduction = INTRODUCTION.format(
        solved=solved_count([runs[name] for name in grids]),
        total=len(grids),
        core=core_seconds(runs),
        median=median(mean_seconds(runs[name]) for name in grids if runs[name]),
        general_solved=solved_count([general[name] for name in grids]),
        cpus=cpu_names(listed),
        other_cpus=runs_on_other_cpus(),
        outdated=sum(run.get("learner") != learner_digest() for run in listed),
        run_count=len(listed),
    )
    rows = "".join(row(name, own) for name, own in runs.items())
    return introduction + rows + general_section(general)


if __name__ == "__main__":
    PAGE.write_text(page_text())
