import json
from types import SimpleNamespace

import numpy as np
import pytest

import harness
from harness.config.reader import dump_config
from harness.runs.run import Run
from tests.toys import rows, same_weights, train

MIX = {
    "env": [
        {"id": f"MiniGrid-{name}-v0", "max_steps": 20} for name in ("Empty-5x5", "DoorKey-5x5")
    ],
    "sampler": {"func": "harness.LearnabilitySampler"},
}


def test_envs_go_to_the_task_that_is_half_solved():
    sampler = harness.LearnabilitySampler([1, 1, 1], 1000, np.random.default_rng(0), floor=0.01)
    tasks = np.repeat([0, 1, 2], 2000)
    successes = np.r_[np.zeros(2000), np.arange(2000) % 2, np.ones(2000)]
    ended, extras = np.ones((1, len(tasks)), bool), {"task": np.stack([tasks, tasks])}
    sampler.update(SimpleNamespace(ended=ended, successes=successes[None], extras=extras))
    assert sampler.shares() == pytest.approx(np.array([0.01, 0.26, 0.01]) / 0.28, abs=1e-3)
    assert np.bincount(sampler.choose_tasks(np.arange(1000)))[1] > 890


def test_a_task_of_long_episodes_gets_no_more_envs_than_its_share():
    sampler = harness.LearnabilitySampler([1, 1], 100, np.random.default_rng(0))
    tasks = sampler.choose_tasks(np.arange(100))
    for _ in range(50):  # Episodes of task 1 never end.
        tasks[tasks == 0] = sampler.choose_tasks(np.flatnonzero(tasks == 0))
    assert 45 <= tasks.sum() <= 56


def test_a_sampled_mix_resumes_bit_for_bit(workdir):
    train("whole", **MIX, frames=1024)
    train("resumed", **MIX)
    harness.Trainer.resume("resumed", ["frames=1024"]).run()
    train("fixed", **MIX | {"sampler": None}, frames=1024)
    assert same_weights("whole", "resumed") and rows("whole") == rows("resumed")
    assert not same_weights("whole", "fixed")


def test_auxiliary_envs_are_trained_on_but_neither_scored_nor_waited_for(workdir):
    easy, hard = ({"id": f"MiniGrid-{name}-v0"} for name in ("Empty-5x5", "DoorKey-8x8"))
    changes = {"env": easy | {"max_steps": 20}, "auxiliary_envs": [hard], "num_envs": 64}
    result = train("run", **changes, stop_at_success=0.0, frames=30_000)
    assert result.solved and result.score["env"] == easy["id"]
    assert rows("run")[-1][f"episodes/{hard['id']}"] == 0


def test_an_auxiliary_env_that_is_scored_too_keeps_its_weight(workdir):
    scored = MIX["env"][0]
    train("auxiliary", env=scored, auxiliary_envs=[scored | {"weight": 3}])
    train("mix", env=[scored, scored | {"weight": 3}])
    assert same_weights("auxiliary", "mix")
    assert f"episodes/{scored['id']}#1" in rows("auxiliary")[-1]


def test_a_run_of_release_01_still_plays_such_an_env_once(workdir):
    scored, other = MIX["env"]
    changes = MIX | {"env": scored, "auxiliary_envs": [other], "merge_inputs": True}
    train("whole", **changes, frames=1024)
    train("old", **changes)
    run = Run.open("old")
    config, manifest = run.read_config(trust=False), run.read_manifest()
    config["auxiliary_envs"].append(config["env"] | {"weight": 3})
    del config["merge_inputs"]
    manifest["config_keys"].remove("merge_inputs")
    run.config.write_text(dump_config(config))
    run.manifest.write_text(json.dumps(manifest))
    for frames in (768, 1024):
        harness.Trainer.resume("old", [f"frames={frames}"]).run()
    assert same_weights("whole", "old")


def test_tasks_are_chosen_among_own_envs_and_under_rules(workdir):
    class Alternating(harness.Sampler):
        def choose_tasks(self, envs):
            return (envs > 1).astype(int)

        def update(self, rollout):
            return {"share": rollout.extras["task"].mean(), "paid": rollout.rewards.min()}

    envs = [{"func": "tests.fixtures.envs.Room"}, MIX["env"][0]]
    rules = [{"func": "harness.StepCost", "cost": 0.25}]
    train("run", env=envs, rules=rules, sampler={"func": Alternating}, frames=256)
    assert [(row["share"], row["paid"]) for row in rows("run")] == [(0.75, -0.25)] * 2
