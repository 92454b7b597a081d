"""Has a config that release 0.1 stored train as it did then."""

from typing import Any

from harness.envs.make_vec import MAX_ENVS
from harness.experiment.env_specs import members
from harness.experiment.settings import check_settings


def upgraded(config: dict[str, Any]) -> dict[str, Any]:
    """That release merged unknown inputs, and did not play an auxiliary env that is in `env`."""
    config = config | {"merge_inputs": True}
    if config.get("auxiliary_envs"):
        tasks = {key: config[key] for key in ("env", "auxiliary_envs")}
        settings = check_settings(tasks | {"num_envs": MAX_ENVS})
        scored = [member["env"] for member in members({"env": settings.env}).values()]
        others = members({"env": settings.auxiliary_envs}).values()
        config["auxiliary_envs"] = [
            each["env"] | {"weight": each["weight"]} for each in others if each["env"] not in scored
        ]
    return config
