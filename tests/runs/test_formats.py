"""Runs that earlier releases stored. Never make these fixtures again: add new ones beside them."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

import harness
from harness.runs.metrics import read_metrics

STORED = Path(__file__).parent / "format_1"


@pytest.mark.parametrize(("name", "value"), [("ppo", 0.0681729), ("dqn", 0.2488094)])
def test_a_stored_run_loads_and_resumes(tmp_path, caplog, name, value):
    run = shutil.copytree(STORED / name, tmp_path / name)
    observation, _ = harness.env_from_config({"env": "MiniGrid-Fetch-5x5-N2-v0"}).reset(seed=0)
    for net in (harness.load_net(run), pickle.loads((run / "net.pkl").read_bytes())):
        assert net.step(net.batch_of_one(observation))[1] == pytest.approx([value], abs=1e-5)
        assert net.greedy == (name == "dqn")
    before = read_metrics(run / "metrics.jsonl")
    assert harness.Trainer.resume(run, ["frames=64"]).run().frames == 64
    assert read_metrics(run / "metrics.jsonl")[: len(before)] == before
    assert "new episodes" not in caplog.text


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    run = shutil.copytree(STORED / "ppo", tmp_path / "run")
    manifest = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(harness.UserError, match="Upgrade"):
        harness.load_net(run)
