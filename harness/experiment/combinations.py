"""Refuses the keys that cannot work together. docs/reference/config.md lists them."""

from typing import Any

from harness.config.merging import extends
from harness.config.objects import find_callable, name_of
from harness.config.schema import func_of
from harness.errors import UserError

STOP_RULES = ("stop_at_success", "stop_at_return")

_OF_PLAY = ("bonus", "levels", "curriculum", "auxiliary_envs", "sampler", "info_keys")
_OF_A_POLICY = ("reward", "scaler", "episodes", "checkpoint_every_episodes", "evaluate_envs")
_PROMOTIONS = ("promote_at_success", "promote_at_return", "promote_after_frames")
# For each algorithm: the keys of ConvPolicy that it cannot train, each with its value for "off".
_UNTRAINABLE = {
    "harness.DQN": {"memory": "null"},
    "harness.ACKTR": {"memory": "null", "embedding": "0", "carried": "false", "mission": "false"},
}


def learns_a_reward(algorithm: dict[str, Any]) -> bool:
    return getattr(func_of(algorithm, "algorithm"), "learns_a_reward", False)


def check_combinations(values: dict[str, Any]) -> None:
    """`values` are a config's, with its blocks checked."""
    algorithm = find_callable(values["algorithm"]["func"])
    name, has_games = name_of(algorithm), values["games"] is not None
    if getattr(algorithm, "learns_from_games", False) != has_games:
        raise UserError(
            f"games: {name} learns from its own play. For recorded games, set algorithm.func to "
            "harness.Cloning, harness.CQL or harness.TREX."
            if has_games
            else f"games is required: {name} learns from a folder of recorded games."
        )
    if learns_a_reward(values["algorithm"]):
        if values["fail_at_limit"]:
            raise UserError(f"fail_at_limit: {name} trains no policy. Set fail_at_limit=false.")
        _refuse(values, (*_OF_A_POLICY, *STOP_RULES), f"{name} trains no policy")
    else:
        if extends(values["policy"]["func"], "harness.RewardNet"):
            raise UserError(
                f"policy: harness.RewardNet gives rewards, not actions, so {name} cannot train it. "
                "Use it with harness.TREX."
            )
        _refuse(values, ("ranking",), "only harness.TREX reads it")
    if has_games:
        _refuse(values, _OF_PLAY, "nothing is played while learning from games")
    if values["curriculum"] and all(values[key] is None for key in _PROMOTIONS):
        raise UserError(
            f"curriculum: it needs one of {', '.join(_PROMOTIONS)}, to say when a stage ends."
        )
    if not values["curriculum"]:
        _refuse(values, ("promote_after_frames",), "there is no curriculum")
        if values["evaluate_envs"] == "stages":
            raise UserError("evaluate_envs: there is no curriculum, so there are no stages.")
    if values["sampler"] is not None:
        _refuse(values, ("curriculum",), "the sampler chooses what is played")
    if values["reward"] is not None:
        reason = "it depends on the env's own reward, which a run on a learned reward must not use"
        _refuse(values, (*STOP_RULES, "curriculum"), reason)
    if has_games and values["evaluate_every"] is None:
        _refuse(values, STOP_RULES, "with games it needs the held-out scores of evaluate_every")
    last = values["env"] if isinstance(values["env"], list) else [values["env"]]
    if (count := len(last) + len(values["auxiliary_envs"])) > values["num_envs"]:
        raise UserError(f"num_envs: a mix of {count} envs needs at least that many.")
    check_policy_fits(values)


def check_policy_fits(values: dict[str, Any]) -> None:
    """For our own policies. An algorithm checks any other when it is built."""
    policy, algorithm, bonus = values["policy"], values["algorithm"]["func"], values["bonus"]
    has_map = extends(policy["func"], "harness.MapPolicy")
    if bonus is not None and extends(bonus["func"], "harness.MapBonus") and not has_map:
        raise UserError("bonus: harness.MapBonus needs harness.MapPolicy. Set bonus=null.")
    if values["freeze_layers"] and extends(algorithm, "harness.ACKTR"):  # K-FAC skips them.
        return
    if has_map and extends(algorithm, "harness.ACKTR"):
        raise UserError("algorithm: harness.ACKTR cannot train harness.MapPolicy.")
    for base, off in _UNTRAINABLE.items() if extends(policy["func"], "harness.ConvPolicy") else ():
        keys = [key for key in off if policy.get(key) and policy[key] != "auto"]
        if keys and extends(algorithm, base):
            raise UserError(
                f"algorithm: {base} cannot train {' or '.join(f'policy.{key}' for key in keys)}. "
                f"To train without, set {' '.join(f'policy.{key}={off[key]}' for key in keys)}."
            )


def _refuse(values: dict[str, Any], keys: tuple[str, ...], reason: str) -> None:
    for key in keys:
        if values[key] not in (None, []):
            raise UserError(f"{key}: {reason}. Set {key}=null.")
