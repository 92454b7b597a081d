"""A config's `env`: one env, or a list that is a weighted mix."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import numpy as np
import torch
from joblib import cpu_count

from harness.config.objects import name_of
from harness.distributed.team import SOLO, Team
from harness.envs.base import BatchedEnvs
from harness.envs.make_env import env_block, env_from_config
from harness.envs.make_vec import MAX_THREADS, make_vec
from harness.envs.rules.batched import RuleEnvs
from harness.envs.wrappers.level_set import LevelSetEnvs
from harness.envs.wrappers.mix import MixedEnvs, check_same_spaces, shares
from harness.envs.wrappers.switching_mix import SwitchingMix
from harness.experiment.settings import TEST_SEED, Settings, level_range

Config = Mapping[str, Any]

LARGE_MIX = 20
"""On a mix of more envs than this, commands do less by default, so as to stay quick."""

_MOST_NATIVE_ENVS = 512
_MOST_GYMNASIUM_ENVS = 8


def env_name(config: Config) -> str:
    block = env_block(config)
    name = block.get("id", block["func"])
    return name_of(name) if callable(name) else str(name)


def members(config: Config) -> dict[str, dict[str, Any]]:
    """For each env by a name of its own: its `env`, `wrappers`, `rules` and `weight`."""
    is_mix = isinstance(config.get("env"), list)
    found: dict[str, dict[str, Any]] = {}
    for index, env in enumerate(config["env"] if is_mix else [config.get("env")]):
        block = env_block({"env": env})
        weight = block.pop("weight", 1) if is_mix else 1
        member = {"env": block, "weight": weight}
        member |= {key: config.get(key) for key in ("wrappers", "rules")}
        name = env_name(member)
        found[f"{name}#{index}" if name in found else name] = member
    return found


def some_names(names: Collection[str]) -> str:
    """For a message: the first few, and how many more there are."""
    listed = ", ".join(list(names)[:4])
    return listed if len(names) <= 4 else f"{listed} and {len(names) - 4} more"


def stages(settings: Settings) -> list[Config]:
    """The configs of the curriculum's envs, and last the run's own with the auxiliary ones."""
    last: Any = settings.env
    if settings.auxiliary_envs:
        last = [*(last if isinstance(last, list) else [last]), *settings.auxiliary_envs]
    return [
        {"env": env, "wrappers": settings.wrappers, "rules": settings.rules}
        for env in [*settings.curriculum, last]
    ]


def trained_members(settings: Settings) -> list[dict[str, Any]]:
    """The `members` of every stage."""
    return [member for stage in stages(settings) for member in members(stage).values()]


def build_envs(
    config: Config,
    num_envs: int,
    backend: str,
    workers: int = 0,
    threads: int | None = None,
) -> BatchedEnvs:
    """For a config of one env. By default the engine has as many threads as torch."""
    env_config = {key: config.get(key) for key in ("env", "wrappers")}
    return make_vec(
        partial(env_from_config, env_config),
        num_envs,
        backend,
        workers=workers,
        threads=threads or torch.get_num_threads(),
        rules=config.get("rules"),
    )


def training_envs(stage: Config, settings: Settings, team: Team = SOLO) -> BatchedEnvs:
    """One learner's share of the run's envs."""
    named, count = members(stage), settings.num_envs // team.size
    if len(named) > 1:
        envs = _mix(named, settings, team)
    else:
        [member] = named.values()
        threads = _engine_threads(settings)
        envs = build_envs(member, count, settings.backend, settings.workers, threads)
    if settings.levels is None and settings.sampler is None:
        return envs
    return LevelSetEnvs(envs, level_set(settings))


def _engine_threads(settings: Settings) -> int:
    """A run on a GPU leaves the cores to the engine, unless it shares them with a sweep."""
    if settings.device.startswith("cuda") and not os.environ.get("HARNESS_IN_SWEEP"):
        return min(cpu_count(), MAX_THREADS)
    return torch.get_num_threads()


def level_set(settings: Settings) -> Sequence[int]:
    """The level seeds that training may be given."""
    levels = TEST_SEED if settings.levels is None else settings.levels
    if isinstance(levels, str):
        return level_range(levels)
    return range(levels) if isinstance(levels, int) else levels


def _mix(named: Mapping[str, Config], settings: Settings, team: Team) -> BatchedEnvs:
    """One batch of the engine where it can run them all, and else a batch for each."""
    from harness.envs.native.mix import NativeMix  # The gymnasium backend does without numba.

    weights = [member["weight"] for member in named.values()]
    rules = None
    if settings.sampler is None:
        all_tasks = np.repeat(np.arange(len(weights)), shares(weights, settings.num_envs))
        tasks = all_tasks[team.rank :: team.size]
        counts = np.bincount(tasks).tolist()
    else:  # The sampler may give any env any task, so the rules go around the whole mix.
        tasks = np.repeat(np.arange(len(weights)), shares(weights, settings.num_envs // team.size))
        counts, rules = [len(tasks)] * len(weights), settings.rules
        named = {name: {**member, "rules": None} for name, member in named.items()}
    with ExitStack() as on_failure:
        built: dict[str, Any] = {}
        for (name, member), count in zip(named.items(), counts, strict=True):
            envs = build_envs(member, count, settings.backend, settings.workers)
            built[name] = on_failure.enter_context(closing(envs))
        check_same_spaces(built)
        if NativeMix.can_join(list(built.values())):
            envs = NativeMix(list(built.values()), tasks, _engine_threads(settings))
        else:
            envs = MixedEnvs(built) if settings.sampler is None else SwitchingMix(built, tasks)
            on_failure.pop_all()
    return RuleEnvs(envs, rules) if rules else envs


def evaluation_envs(config: Mapping[str, Any], episodes: int, backend: str) -> BatchedEnvs:
    """Few on the gymnasium backend, where envs that wait for the last episodes cost time."""
    envs = build_envs(config, min(episodes, _MOST_GYMNASIUM_ENVS), backend)
    if envs.backend == "native" and envs.num_envs < episodes:
        envs.close()
        return build_envs(config, min(episodes, _MOST_NATIVE_ENVS), backend)
    return envs
