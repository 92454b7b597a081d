"""Every command and config in the docs is checked, without training anything."""

import ast
import re
import shlex
import shutil
import sys
from contextlib import suppress
from types import ModuleType

import pytest

import harness
from harness.__main__ import main
from harness.cli.command import Parser
from harness.config.reader import parse_yaml
from harness.envs.catalog import find_spec, matching_ids
from harness.experiment.settings import check_settings
from harness.runs.run import EXPERT
from tests.toys import ROOT, train

PAGES = [
    *(ROOT / name for name in ("README.md", "CONTRIBUTING.md")),
    *sorted(ROOT.glob("docs/**/*.md")),
]
USERS_MODULES = ("mine", "my_envs", "my_bonus")
ENV_ID = r"\b(?:MiniGrid|BabyAI|BabyAIText|BALROG)-[\w-]*(?:-v\d+|\*[\w*-]*)"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


class Checked(Exception):
    """Ends a command once its arguments have been accepted."""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    """The verb and the arguments of each of our commands in the page's shell blocks."""
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        line = line.replace("scripts/train.sh", "harness train")
        if found := re.search(r"(?:-m harness[. ]|^harness )(.*)", line):
            yield shlex.split(found[1], comments=True)


def definition(name):
    """A class or function from the docs, after only the imports and definitions of its page."""
    for page in PAGES:
        sources = blocks(page, "python")
        if any(re.search(rf"^(class|def) {name}\b", each, re.MULTILINE) for each in sources):
            kept = ast.Import, ast.ImportFrom, ast.ClassDef, ast.FunctionDef
            nodes = [node for each in sources for node in ast.parse(each).body]
            source = "\n".join(ast.unparse(node) for node in nodes if isinstance(node, kept))
            exec(source, names := {})
            return names[name]
    raise AttributeError(name)


@pytest.fixture(scope="module")
def untrained_run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("docs") / "run", frames=0).run_dir


@pytest.fixture
def users_modules(workdir, monkeypatch):
    for name in USERS_MODULES:
        monkeypatch.setitem(sys.modules, name, module := ModuleType(name))
        module.__getattr__ = definition


def parse(words):
    def stop_after_parsing(parser, argv):
        super(Parser, parser).parse_intermixed_args(argv)
        raise Checked

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Checked):
        patch.setattr(Parser, "parse_intermixed_args", stop_after_parsing)
        main(words)


def plan_sweep(words):
    def stop_after_checking(entries):
        for entry in entries:
            check_settings(entry.config)
        raise Checked

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Checked):
        patch.setattr("harness.sweeps.sweeping.check_entries", stop_after_checking)
        main(words)


@each_page
def test_the_commands(page, users_modules, untrained_run, workdir, command):
    for name, text in re.findall(r"`(\w+\.yaml)`:\n\n```yaml\n(.*?)```", page.read_text(), re.S):
        (workdir / name).write_text(text)
    for words in commands(page):
        config = ""
        if words[0] == "sweep":
            plan_sweep(words)
        elif words[0] == "list":
            command(*words)
        elif words[0] == "train" and "--resume" not in words and "/best.yaml" not in words[1]:
            config = command(*words, "--print-config")
            assert "\nalgorithm:" in config
        else:
            parse(words)
        if "--run-dir" in words:  # A later command may start from this run.
            stand_in = EXPERT if "harness.MapPolicy" in config else untrained_run
            with suppress(FileExistsError):
                shutil.copytree(stand_in, words[words.index("--run-dir") + 1])


@each_page
def test_the_configs(page, users_modules):
    for text in blocks(page, "yaml"):
        harness.Trainer({"env": "MiniGrid-DoorKey-5x5-v0"} | parse_yaml(text.encode(), page.name))


@each_page
def test_the_ids_and_scripts_exist(page):
    text = page.read_text()
    for name in set(re.findall(ENV_ID, text)):
        assert matching_ids(name) if "*" in name else find_spec(name)
    for module, rest in re.findall(r"python -m ((?:benchmarks|tests)[\w.]+)([^`\n]*)", text):
        source = (ROOT / f"{module.replace('.', '/')}.py").read_text()
        assert all(f'"{flag}"' in source for flag in re.findall(r"--[\w-]+", rest)), module + rest
    for path in re.findall(r"`((?:examples|notebooks|benchmarks|tests|harness)/[\w/.]+)`", text):
        assert (ROOT / path).exists(), path
    for path in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / path).exists(), path


def test_the_citation_has_the_packages_version():
    citation = parse_yaml((ROOT / "CITATION.cff").read_bytes(), "CITATION.cff")
    assert citation["version"] == harness.__version__
