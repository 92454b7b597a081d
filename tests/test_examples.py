"""Every script in examples/ is short, uses public names, runs, and resumes exactly.

To add one, put it there. It must follow one convention:

- Its command-line arguments are config overrides, which it hands last to every `Trainer` that it
  makes, as in `harness.Trainer(config, overrides=sys.argv[1:])`. The test passes `BUDGET`.
- It writes only under the working directory, and prints its result.

Each run that it leaves is then resumed from its last checkpoint but one, and must end as it did.
"""

import ast
import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.runs.run import Run
from tests.toys import ROOT, rows, same_weights

BUDGET = (
    "frames=1024",
    "num_envs=8",
    "checkpoint_every=512",
    "evaluate_every=512",
    "evaluate_episodes=2",
)
SCRIPTS = sorted((ROOT / "examples").glob("*.py"))
# One process runs them all, because most of an example's time is the import of torch.
RUN_EACH = """
import contextlib, pathlib, runpy, sys
for script in map(pathlib.Path, sys.stdin.read().splitlines()):
    pathlib.Path(script.stem).mkdir()
    with contextlib.chdir(script.stem), open("printed", "w") as file:
        with contextlib.redirect_stdout(file):
            runpy.run_path(str(script), run_name="__main__")
"""


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_it_is_under_60_lines_and_uses_only_public_names(script):
    source = script.read_text()
    assert len(source.splitlines()) < 60
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("harness.") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.module.partition(".")[0] != "harness", "Write `import harness`."
        elif isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            assert owner != "harness" or node.attr in harness.__all__
            assert not node.attr.startswith("_") or node.attr.endswith("__")


def test_each_runs_and_resumes_bit_for_bit(workdir):
    variables = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", RUN_EACH, *BUDGET]
    subprocess.run(
        command, input="\n".join(map(str, SCRIPTS)), text=True, env=variables, check=True
    )
    for script in SCRIPTS:
        with contextlib.chdir(workdir / script.stem):
            folders = sorted(path.parent for path in Path().rglob("metrics.jsonl"))
            assert Path("printed").read_text().strip() and folders, script.name
            for index, folder in enumerate(folders):
                copy = Run(shutil.copytree(folder, Path(f"resumed-{index}")))
                *_, earlier, last = copy.resume_states.numbers()
                assert earlier > 0, script.name
                copy.resume_states.remove(last)
                copy.weights.remove(last)
                harness.Trainer.resume(copy.folder).run()
                assert same_weights(folder, copy.folder), script.name
                assert rows(folder) == rows(copy.folder), script.name
