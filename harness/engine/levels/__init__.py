"""The level families: one module each, with its `FAMILY`."""

from importlib import import_module

from harness.engine.family import Family, NotNative

_MODULES = {
    "minigrid.envs.crossing.CrossingEnv": "crossing",
    "minigrid.envs.distshift.DistShiftEnv": "dist_shift",
    "minigrid.envs.fetch.FetchEnv": "fetch",
    "minigrid.envs.gotodoor.GoToDoorEnv": "go_to_door",
    "minigrid.envs.gotoobject.GoToObjectEnv": "go_to_object",
    "minigrid.envs.lavagap.LavaGapEnv": "lava_gap",
    "minigrid.envs.lockedroom.LockedRoomEnv": "locked_room",
    "minigrid.envs.memory.MemoryEnv": "memory",
    "minigrid.envs.playground.PlaygroundEnv": "playground",
    "minigrid.envs.putnear.PutNearEnv": "put_near",
    "minigrid.envs.redbluedoors.RedBlueDoorEnv": "red_blue_doors",
    "minigrid.envs.doorkey.DoorKeyEnv": "door_key",
    "minigrid.envs.dynamicobstacles.DynamicObstaclesEnv": "dynamic_obstacles",
    "minigrid.envs.empty.EmptyEnv": "empty",
    "minigrid.envs.fourrooms.FourRoomsEnv": "four_rooms",
    "minigrid.envs.multiroom.MultiRoomEnv": "multi_room",
    "minigrid.envs.unlock.UnlockEnv": "unlock",
    "minigrid.envs.unlockpickup.UnlockPickupEnv": "unlock_pickup",
    "minigrid.envs.blockedunlockpickup.BlockedUnlockPickupEnv": "unlock_pickup",
    "minigrid.envs.keycorridor.KeyCorridorEnv": "key_corridor",
    "minigrid.envs.obstructedmaze.ObstructedMaze_1Dlhb": "obstructed_maze",
    "minigrid.envs.obstructedmaze.ObstructedMaze_2Dl": "obstructed_maze",
    "minigrid.envs.obstructedmaze.ObstructedMaze_2Dlh": "obstructed_maze",
    "minigrid.envs.obstructedmaze.ObstructedMaze_2Dlhb": "obstructed_maze",
    "minigrid.envs.obstructedmaze.ObstructedMaze_Full": "obstructed_maze",
    "minigrid.envs.obstructedmaze_v1.ObstructedMaze_Full_V1": "obstructed_maze",
}


def family_of(env_class: type) -> Family:
    """The family of exactly this class: a subclass may have other rules."""
    module = _MODULES.get(f"{env_class.__module__}.{env_class.__qualname__}")
    if module is None:
        raise NotNative(f"the engine does not have the class {env_class.__name__}")
    return import_module(f"{__name__}.{module}").FAMILY
