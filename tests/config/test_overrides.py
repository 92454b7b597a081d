import copy
from functools import reduce

import pytest

from harness import LinearSchedule, UserError
from harness.config.overrides import apply_override, func_first

CONFIG = {
    "env": "Some-v0",
    "wrappers": [{"func": "a.W", "tile_size": 8}],
    "algorithm": {"func": "a.A", "lr": 0.1},
    "bonus": None,
}


@pytest.mark.parametrize(
    ("override", "change"),
    [
        ("frames=2e4", {"frames": 20000}),
        ("env=a=b", {"env": "a=b"}),
        ("algorithm=", {"algorithm": None}),
        ("algorithm.lr=3e-4", {"algorithm": {"func": "a.A", "lr": 0.0003}}),
        ("algorithm.func=a.A", {}),
        ("algorithm.func=a.B", {"algorithm": {"func": "a.B"}}),
        ("algorithm.lr.func=a.S", {"algorithm": {"func": "a.A", "lr": {"func": "a.S"}}}),
        ("bonus.func=a.B", {"bonus": {"func": "a.B"}}),
        ("new.deep={x: [1]}", {"new": {"deep": {"x": [1]}}}),
        ("new.0.func=a.W", {"new": [{"func": "a.W"}]}),
        ("wrappers.0.tile_size=4", {"wrappers": [{"func": "a.W", "tile_size": 4}]}),
        ("wrappers.1.func=a.V", {"wrappers": [*CONFIG["wrappers"], {"func": "a.V"}]}),
    ],
)
def test_override(override, change):
    config = copy.deepcopy(CONFIG)
    assert apply_override(config, override) == CONFIG | change
    assert config == CONFIG


def test_a_name_repeats_a_callable_func():
    config = {"lr": {"func": LinearSchedule, "end": 0}}
    assert apply_override(config, "lr.func=harness.LinearSchedule")["lr"]["end"] == 0


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("frames", "must look like key.path=value"),
        ("a..b=1", "must look like key.path=value"),
        ("frames=[1", "override of frames, line 1"),
        ("a=&a [*a]", "an alias holds itself"),
        ("env.size=5", "Cannot set env.size: env is 'Some-v0'"),
        ("wrappers.2.x=1", "wrappers is a list of length 1"),
        ("wrappers.func=a.W", "wrappers is a list of length 1"),
        ("a." * 40 + "a=" + "[" * 10 + "]" * 10, "deeper than the limit of 50"),
    ],
)
def test_bad_override(override, message):
    with pytest.raises(UserError, match=message):
        apply_override(CONFIG, override)


@pytest.mark.parametrize(
    ("overrides", "algorithm"),
    [
        ("algorithm.lr=1 seed=2 algorithm.func=X", {"func": "X", "lr": 1}),
        ("algorithm.func=X algorithm.lr=1 algorithm.func=Y", {"func": "Y", "lr": 1}),
        ("algorithm=null algorithm.lr=1 algorithm.func=X", {"func": "X", "lr": 1}),
        (
            "algorithm.lr.end=0 algorithm.lr.func=S algorithm.func=X",
            {"func": "X", "lr": {"func": "S", "end": 0}},
        ),
    ],
)
def test_func_first_loses_no_key(overrides, algorithm):
    assert reduce(apply_override, func_first(overrides.split()), CONFIG)["algorithm"] == algorithm
