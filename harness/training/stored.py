"""Opens a stored policy together with the env to play it in."""

from os import PathLike
from typing import Any

from harness.envs.single import env_block
from harness.envs.trust import check_trusted
from harness.errors import UserError
from harness.models.loading import check_own_network, load_net
from harness.models.policy import Policy
from harness.runs.run import Run

_VIEW_ARGUMENTS = ("agent_view_size",)


def open_policy(
    path: str | PathLike[str], env_id: str | None, trust: bool
) -> tuple[Policy, dict[str, Any]]:
    """The policy and its run's config. Another `env_id` keeps the wrappers and the view size."""
    config = Run.of_policy(path)[0].read_config(trust)
    own = env_block(config)
    if env_id is not None and env_id != own.get("id"):
        kept = {key: own[key] for key in _VIEW_ARGUMENTS if key in own}
        config["env"] = {"func": "gymnasium.make", "id": env_id, **kept}
    if not trust:
        check_trusted(config)
    return load_net(path, eval_mode=True, trust=trust), config


def needs_trust(run_dir: str | PathLike[str]) -> bool:
    config = Run.open(run_dir).read_config(trust=False)
    try:
        check_trusted(config)
        check_own_network(config)
    except UserError:
        return True
    return False
