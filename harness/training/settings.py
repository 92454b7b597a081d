"""The top level of a config."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from harness.config.overrides import apply_override, func_first
from harness.config.schema import check_arguments, check_block
from harness.config.types import Block, Count, Fraction, NonNegativeInt, Positive
from harness.envs.vector import MAX_ENVS, MAX_WORKERS
from harness.models.loading import POLICY_SUPPLIES

PLUGIN_SUPPLIES = ("policy", "rng", "num_envs")


class Settings(NamedTuple):
    """Its signature is the schema; docs/config.md says what each key does."""

    env: Block
    wrappers: list[Block] = []  # noqa: RUF012
    backend: Literal["auto", "native", "gymnasium"] = "auto"
    num_envs: Annotated[int, Field(ge=1, le=MAX_ENVS)] = 256
    workers: Annotated[int, Field(ge=0, le=MAX_WORKERS)] = 0
    policy: Block = {"func": "harness.ConvPolicy"}  # noqa: RUF012
    algorithm: Block = {"func": "harness.PPO"}  # noqa: RUF012
    bonus: Block | None = None
    scaler: Block | None = None
    reward_scale: Positive = 1.0
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1
    frames: NonNegativeInt = 1_000_000
    stop_at_success: Fraction | None = None
    stop_at_return: float | None = None
    evaluate_every: Count | None = None
    evaluate_episodes: Count = 100
    checkpoint_every: Count = 250_000
    keep_weights: Annotated[int, Field(ge=2)] | None = None
    tensorboard: bool = False
    device: str = "auto"
    threads: Literal["auto"] | Annotated[int, Field(ge=1, le=1024)] = "auto"


def with_overrides(config: Mapping[str, Any], overrides: Iterable[str]) -> dict[str, Any]:
    changed = _in_full(config)
    for override in func_first(overrides):
        changed = _in_full(apply_override(changed, override))
    return changed


def check_settings(config: Mapping[str, Any]) -> Settings:
    """The config with every default filled in. Nothing is created."""
    values = check_arguments(Settings, _in_full(config), "")
    # A registered env's arguments are checked against its class when it is made.
    if values["env"].get("func") != "gymnasium.make":
        values["env"] = check_block(values["env"], "env")
    values["wrappers"] = [
        check_block(block, f"wrappers.{index}", positional=1)
        for index, block in enumerate(values["wrappers"])
    ]
    values["policy"] = check_block(values["policy"], "policy", POLICY_SUPPLIES)
    for key in ("algorithm", "bonus", "scaler"):
        if values[key] is not None:
            values[key] = check_block(values[key], key, PLUGIN_SUPPLIES)
    return Settings(**values)


def _in_full(config: Mapping[str, Any]) -> dict[str, Any]:
    """Spells out the short forms: an id for the env, and a block without its usual `func`."""
    full = dict(config)
    if isinstance(full.get("env"), str):
        full["env"] = {"id": full["env"]}
    if isinstance(full.get("env"), dict):
        full["env"] = {"func": "gymnasium.make"} | full["env"]
    for key in ("policy", "algorithm"):
        block = {} if full.get(key) is None else full[key]
        if isinstance(block, dict):
            full[key] = Settings._field_defaults[key] | block
    if full.get("wrappers") is None:
        full["wrappers"] = []
    return full
