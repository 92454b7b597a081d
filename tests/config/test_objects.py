import copy
import sys

import pytest

from harness import LinearSchedule, Standardizer, UserError, get_obj
from harness.config.objects import find_callable, name_of
from harness.config.types import Block


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Writes `plug.<name>` into a working directory that is not on the import path."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    (tmp_path / "plug").mkdir()
    (tmp_path / "plug" / "__init__.py").touch()
    yield lambda name, source: (tmp_path / "plug" / f"{name}.py").write_text(source)
    sys.modules.pop("plug", None)


def test_nested_blocks_are_built_first():
    two = {"func": "builtins.round", "number": 2.2}
    config = {"func": dict, "a": two, "b": [two, {"c": two}]}
    assert get_obj(config) == {"a": 2, "b": [2, {"c": 2}]}


def test_the_config_is_unchanged_by_a_call_that_raises():
    def spoil(items):
        items[0].clear()
        raise RuntimeError

    config = {"func": spoil, "items": [[1], {"func": list}]}
    before = copy.deepcopy(config)
    with pytest.raises(RuntimeError):
        get_obj(config)
    assert config == before


def test_supplied_objects_go_only_where_they_are_named():
    def wrap(env, size, config, **others):
        return env, size, config, others

    assert get_obj({"func": wrap, "size": 3}, "env", config=1, policy=2) == ("env", 3, 1, {})


def test_parameters_typed_block_stay_unbuilt():
    def run(parts: list[Block] | None):
        return parts

    assert get_obj({"func": run, "parts": [{"func": "no.such"}]}) == [{"func": "no.such"}]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("harness.Standardiser", "Did you mean Standardizer"),
        ("harnes.PPO", "no module harnes. Did you mean harness"),
        ("PPO", "Did you mean harness.PPO"),
        ("json.tools.main", "json.tools. Did you mean tool"),
        ("math.pi", "not a function or a class"),
        ("a..b", "not a dotted name"),
        (3, "not a dotted name"),
    ],
)
def test_unknown_name(name, message):
    with pytest.raises(UserError, match=message):
        find_callable(name)


def test_modules_in_the_working_directory_are_found(write_module):
    write_module("good", "def answer(): return 42")
    assert find_callable("plug.good.answer")() == 42


@pytest.mark.parametrize(
    ("source", "fault"),
    [("import no_such_package", ModuleNotFoundError), ("(1).answer", AttributeError)],
)
def test_a_bug_in_a_users_module_is_not_an_unknown_name(write_module, source, fault):
    write_module("faulty", source)
    with pytest.raises(fault):
        find_callable("plug.faulty.answer")


@pytest.mark.parametrize(
    ("func", "name"),
    [
        (Standardizer, "harness.Standardizer"),
        (LinearSchedule, "harness.LinearSchedule"),
        (name_of, "harness.config.objects.name_of"),
        (copy.deepcopy, "copy.deepcopy"),
    ],
)
def test_names_lead_back_to_their_callable(func, name):
    assert name_of(func) == name
    assert find_callable(name) is func


def test_a_name_inside_folders_without_init_files(tmp_path, monkeypatch):
    (tmp_path / "outer_folder" / "inner").mkdir(parents=True)
    (tmp_path / "outer_folder" / "inner" / "things.py").write_text("def seven(): return 7")
    monkeypatch.syspath_prepend(tmp_path)
    assert get_obj({"func": "outer_folder.inner.things.seven"}) == 7
