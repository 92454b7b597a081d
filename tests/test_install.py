import json
import os
import subprocess
import sys

import pytest

from tests.toys import ROOT


def test_the_wheel_has_the_data_and_trains_and_evaluates_outside_the_checkout(workdir):
    builders = pytest.importorskip("hatchling.builders.wheel")
    (wheel,) = builders.WheelBuilder(str(ROOT)).build(directory=str(workdir), versions=["standard"])
    site = workdir / "site"

    def python(*arguments):
        variables = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, *arguments], env=variables, text=True)

    python("-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "-t", site, wheel)
    assert python("-c", "import harness; print(harness.__file__)").startswith(str(site))
    for pattern in "harness/**/*.py", "harness/baselines/*.jsonl", "harness/agents/expert/*":
        assert len(list(site.glob(pattern))) == len(list(ROOT.glob(pattern))) > 0
    # The engine has no data files, and would be compiled again for its new path.
    keys = "frames=1", "backend=gymnasium", "workers=0", "evaluate_episodes=2"
    python("-m", "harness.train", "MiniGrid-DoorKey-5x5-v0", *keys, "--run-dir", "run")
    options = "--json", "--backend", "gymnasium", "--episodes", "2"
    assert json.loads(python("-m", "harness", "evaluate", "run", *options))["episodes"] == 2
