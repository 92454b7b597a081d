import json
import os
import subprocess
import sys

import pytest

from tests.toys import ROOT


def test_the_wheel_trains_from_its_recipe_and_evaluates_outside_the_checkout(tmp_path):
    builders = pytest.importorskip("hatchling.builders.wheel")
    (wheel,) = builders.WheelBuilder(str(ROOT)).build(
        directory=str(tmp_path), versions=["standard"]
    )
    site = tmp_path / "site"
    environment = os.environ | {"PYTHONPATH": str(site)}

    def python(*arguments):
        options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE, "text": True}
        return subprocess.run([sys.executable, *arguments], check=True, **options).stdout

    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    assert python("-c", "import harness; print(harness.__file__)").startswith(str(site))
    python("-m", "harness.train", "MiniGrid-DoorKey-5x5-v0", "frames=1", "--run-dir", "run")
    assert json.loads(python("-m", "harness", "evaluate", "run", "--json"))["episodes"] == 100
