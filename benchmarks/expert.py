"""Scores the shipped agent on every id and on large mazes, and writes its page.

Each score is kept in expert.jsonl with a digest of the weights, so only what is missing is played.
With --ship RUN, that run's last weights first become the shipped agent.
"""

import argparse
import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

import torch

import harness
from benchmarks.perfect_maze import PerfectMaze
from benchmarks.results import LEVELS, score
from benchmarks.results_page import SOLVED
from harness.envs.catalog import matching_ids
from harness.runs.run import EXPERT, Run

RECORDS = Path(__file__).with_name("expert.jsonl")
PAGE = Path(__file__).parent.parent / "docs" / "results" / "expert.md"
MAZES = "Perfect mazes of 51x51"
PUBLISHED = "GoTo-v0 Unlock-v1 Synth-v0 GoToSeq-v0 SynthSeq-v0 GoToImpUnlock-v1 BossLevel-v0"
INTRODUCTION = """\
# The expert

[The shipped agent](../guide/policies.md#the-expert) solves **{solved} of the {total} ids** that pay a reward. An id is solved at
95% success on 1,000 held-out levels of the real minigrid, with sampled actions. Unsolvable ObstructedMaze levels are left out, as in
[Scores](scores.md#method). `python -m benchmarks.expert` plays the levels and writes this page.

It has never been trained on perfect mazes of 51x51 (`benchmarks.perfect_maze.PerfectMaze`), and solves {mazes:.1%} of 1,000 of them
on the engine, within 2 x 51 x 51 steps. Its built-in map finds the way to the nearest unseen cell, so none of its scores is comparable with that
of a network that sees only the view.

## Beside published agents

The table gives success in percent. The published agents imitate BabyAI's bot, see only the view, and were scored on BabyAI's
first release. minigrid has since revised Unlock and GoToImpUnlock.

| | GoTo | Unlock | Synth | GoToSeq | SynthSeq | GoToImpUnlock | BossLevel |
|---|---|---|---|---|---|---|---|
| BabyAI 1.0 (Chevalier-Boisvert et al., 2019), a model for each level | | | | | | | 77 |
| BabyAI 1.1 (Hui et al., 2020), the same | | | | | | | 90.4 |
| Gato (Reed et al., 2022), one model | >80 | 74 | >80 | >80 | >80 | 59 | 75 |
| The expert, one model with a built-in map | {published} |

## Training it again

The first two commands train the agent, and the second of them gives more weight to BossLevel and MiniBossLevel. The last
replaces the package's weights with that run's, and scores them.

```sh
python -m harness.train --recipe expert seed=1 --run-dir first-stage
python -m harness.train --recipe expert-finish warm_start=first-stage seed=1 --run-dir my-expert
python -m benchmarks.expert --ship my-expert
```

The two runs have 60 and 22 million frames, and take about an hour in all on one core of an AMD EPYC (Zen 3). The weights take 0.2 MB. The scores
are those of this one seed. Another model of CPU can round differently, which changes the run as another seed would.

## All ids

| Id | Success | Return | Distinct starts |
|---|---|---|---|
"""  # noqa: E501


def weights_digest() -> str:
    weights = Run(EXPERT).weights
    return hashlib.sha256(weights.path(weights.numbers()[-1]).read_bytes()).hexdigest()[:8]


def all_ids() -> list[str]:
    return matching_ids("BabyAI-*") + matching_ids("MiniGrid-*")


def current_records() -> dict[str, Any]:
    records, digest = map(json.loads, RECORDS.read_text().splitlines()), weights_digest()
    return {record["id"]: record for record in records if record["weights"] == digest}


def page_text() -> str:
    records = current_records()
    solved = sum(records[name]["success"] >= SOLVED for name in all_ids() if name in records)
    rows = [
        f"| {name} | {own['success']:.1%} | {own['return']:.3f} | {own['distinct_starts']:,} |\n"
        for name, own in sorted(records.items(), key=lambda item: (item[1]["success"], item[0]))
        if name != MAZES
    ]
    introduction = INTRODUCTION.format(
        solved=solved,
        total=len(all_ids()),
        mazes=records[MAZES]["success"],
        published=" | ".join(
            f"{100 * records[f'BabyAI-{level}']['success']:.1f}" for level in PUBLISHED.split()
        ),
    )
    return introduction + "".join(rows)


def score_on_mazes() -> dict[str, Any]:
    own = harness.evaluate_policy(EXPERT, PerfectMaze, episodes=LEVELS, trust=True)
    kept = {key: own[key] for key in ("distinct_starts", "backend")}
    return {"success": own["success_rate"], "return": own["return_mean"], **kept}


def ship(run: Run) -> None:
    shutil.rmtree(EXPERT, ignore_errors=True)
    EXPERT.mkdir(parents=True)
    for file in (run.manifest, run.config, run.weights.path(run.weights.numbers()[-1])):
        shutil.copy(file, EXPERT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ship", metavar="RUN", type=Run.open)
    if (run := parser.parse_args().ship) is not None:
        ship(run)
    torch.set_num_threads(1)
    for name in (*all_ids(), MAZES):
        if name not in current_records():
            own = score_on_mazes() if name == MAZES else score(name, EXPERT, engine_only=False)
            record = json.dumps({"id": name, "weights": weights_digest(), **own})
            with RECORDS.open("a") as file:
                print(record, file=file)
            print(record, flush=True)
    PAGE.write_text(page_text())


if __name__ == "__main__":
    main()
