"""What the published results rest on."""

import json
from unittest.mock import patch

import gymnasium
import numpy as np
from minigrid.envs import DoorKeyEnv

import harness
from benchmarks import expert, exploration_ablations, exploration_results, results, results_page
from benchmarks.real_minigrid import plain_minigrid, play_in_minigrid
from benchmarks.results_page import PAGE, learner_digest, page_text
from harness.config.reader import parse_yaml
from harness.experiment.open_run import open_policy
from harness.runs.run import EXPERT


def played_classes():
    made = []

    def make_env():
        made.append(gymnasium.make("MiniGrid-DoorKey-5x5-v0"))
        return made[-1]

    harness.make_vec(make_env, 2, "gymnasium", workers=0).reset(seed=0)
    return {type(env.unwrapped) for env in made}


def test_a_score_in_the_real_minigrid_plays_minigrids_own_class():
    with plain_minigrid():
        assert played_classes() == {DoorKeyEnv}
    assert played_classes() != {DoorKeyEnv}


def test_a_score_in_the_real_minigrid_is_that_of_the_engine(monkeypatch):
    monkeypatch.setattr(results, "LEVELS", 20)
    name = "MiniGrid-DoorKey-5x5-v0"
    on_engine = results.score(name, EXPERT, engine_only=True)
    policy, config = open_policy(EXPERT, name, trust=False)
    with patch.object(DoorKeyEnv, "gen_obs", autospec=True, side_effect=DoorKeyEnv.gen_obs) as view:
        returns, successes = play_in_minigrid(policy, config, np.arange(20))
    assert (returns.mean(), successes.mean()) == (on_engine["return"], on_engine["success"])
    assert view.call_count > 100 and on_engine["return"] > 0.9


def test_the_results_page_shows_the_runs_of_todays_recipes():
    assert PAGE.read_text() == page_text(), "Run `python -m benchmarks.results_page`."


def test_a_repeat_on_another_cpu_does_not_hide_a_miss(monkeypatch, workdir):
    run = results_page.current_records()["MiniGrid-Unlock-v0"][1] | {"learner": "earlier"}
    repeat = run | {"cpu": "second", "learner": learner_digest(), "success": 1}
    runs = run | {"cpu": "first", "success": 0.5}, repeat
    monkeypatch.setattr(results_page, "RECORDS", workdir / "results.jsonl")
    results_page.RECORDS.write_text("\n".join(map(json.dumps, runs)))
    assert "other CPUs, **1 missed** (Unlock-v0 with its recipe: 50.0%" in page_text()


def test_the_experts_page_scores_the_shipped_weights_on_every_id():
    assert expert.current_records().keys() == {*expert.all_ids(), expert.MAZES}
    assert expert.PAGE.read_text() == expert.page_text(), "Run `python -m benchmarks.expert`."
    assert sum(path.stat().st_size for path in expert.EXPERT.iterdir()) < 2_000_000


def test_the_exploration_page_shows_the_stored_runs():
    page = (PAGE.parent / "exploration.md").read_text()
    assert exploration_results.table() in page and exploration_ablations.table() in page


def test_each_stored_ablation_ran_with_its_keys_on_every_seed():
    for ablation in exploration_ablations.ABLATIONS:
        records = exploration_ablations.stored(ablation)
        assert sorted(records) == [*exploration_ablations.SEEDS]
        for config in (each["config"] for each in records.values()):
            assert config["frames"] == ablation.frames
            for key, value in (each.split("=") for each in ablation.keys):
                block, name = key.split(".")
                assert config[block][name] == parse_yaml(f"key: {value}".encode(), key)["key"]


def test_the_printed_checkpoints_have_each_seed_and_their_mean(capsys):
    exploration_results.print_checkpoints("MiniGrid-KeyCorridorS6R3-v0", "DEIR")
    lines = capsys.readouterr().out.splitlines()
    *seeds, mean = (float(line.split()[-1]) for line in lines if line.startswith("states_visited"))
    assert len(set(seeds)) == 3 and abs(np.mean(seeds) - mean) < 0.01


def test_stored_runs_notice_a_change_of_the_learners_code(monkeypatch, workdir):
    def digest(source):
        (workdir / "optim" / "adam.py").write_text(source)
        return learner_digest.__wrapped__()

    (workdir / "optim").mkdir()
    monkeypatch.setattr(harness, "__file__", str(workdir / "__init__.py"))
    assert digest("'Adam.'\nlr = 1") == digest("'Other.'\nlr = 1  # why")
    assert digest("'Adam.'\nlr = 1") != digest("'Adam.'\nlr = 2")
