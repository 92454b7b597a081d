"""Turns what a user names (a file, an env id or a dict) into a config."""

import logging
from collections.abc import Mapping, Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import harness
from harness.config.reader import read_config
from harness.envs.catalog import find_spec
from harness.training.settings import with_overrides

Source = str | PathLike[str] | Mapping[str, Any]

logger = logging.getLogger(__name__)


def load_config(source: Source, overrides: Sequence[str] = ()) -> tuple[str, dict[str, Any]]:
    """A name for the run, and the config with its overrides. Only an env id takes a recipe."""
    if isinstance(source, Mapping):
        config = with_overrides(source, overrides)
        env = config.get("env")
        return str(env.get("id", "run") if isinstance(env, dict) else "run"), config
    path = Path(source).expanduser()
    if isinstance(source, PathLike) or path.is_file() or path.suffix in (".yaml", ".yml"):
        return path.stem, with_overrides(read_config(path), overrides)
    find_spec(source)
    env = with_overrides({"env": source}, _about_the_env(overrides))["env"]
    return source, with_overrides(_recipe_for(env) | {"env": source}, overrides)


def recipes_folder() -> Path:
    """`configs` lies inside an installed package, and beside the package in a checkout."""
    package = Path(harness.__file__).parent
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


@cache
def recipe_index() -> dict[str, list[str]]:
    """For each id with a recipe: the recipe's name, then any overrides of it."""
    index = read_config(recipes_folder() / "index.yaml")
    return {env_id: entry.split() for env_id, entry in index.items()}


def _about_the_env(overrides: Sequence[str]) -> list[str]:
    return [each for each in overrides if each.startswith(("env.", "env="))]


def _recipe_for(env: Any) -> dict[str, Any]:
    is_usual = isinstance(env, dict) and env.keys() <= {"func", "id", "max_steps"}
    entry = recipe_index().get(str(env.get("id"))) if is_usual else None
    if entry is None:
        reason = "this env has none of its own" if is_usual else "the env's arguments are changed"
        logger.info("Using the default recipe: %s.", reason)
    name, *overrides = entry or ["default"]
    return with_overrides(read_config(recipes_folder() / f"{name}.yaml"), overrides)
