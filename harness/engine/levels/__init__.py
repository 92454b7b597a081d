"""The level families: one module each, with its `FAMILY`."""

from importlib import import_module

from harness.engine.family import Family, NotNative

_MODULES = {
    "minigrid.envs.doorkey.DoorKeyEnv": "door_key",
    "minigrid.envs.dynamicobstacles.DynamicObstaclesEnv": "dynamic_obstacles",
    "minigrid.envs.empty.EmptyEnv": "empty",
    "minigrid.envs.fourrooms.FourRoomsEnv": "four_rooms",
    "minigrid.envs.multiroom.MultiRoomEnv": "multi_room",
}


def family_of(env_class: type) -> Family:
    """The family of exactly this class: a subclass may have other rules."""
    module = _MODULES.get(f"{env_class.__module__}.{env_class.__qualname__}")
    if module is None:
        raise NotNative(f"the engine does not have the class {env_class.__name__}")
    return import_module(f"{__name__}.{module}").FAMILY
