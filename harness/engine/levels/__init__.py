"""The level families: a module with its `FAMILY`, or `module:NAME` where it has several."""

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
    "minigrid.envs.babyai.goto.GoToRedBall": "babyai.goto:GO_TO_RED_BALL",
    "minigrid.envs.babyai.goto.GoToRedBallNoDists": "babyai.goto:GO_TO_RED_BALL",
    "minigrid.envs.babyai.goto.GoToRedBallGrey": "babyai.goto:GO_TO_RED_BALL_GREY",
    "minigrid.envs.babyai.goto.GoToRedBlueBall": "babyai.goto:GO_TO_RED_BLUE_BALL",
    "minigrid.envs.babyai.goto.GoToObj": "babyai.goto:GO_TO_OBJ",
    "minigrid.envs.babyai.goto.GoToLocal": "babyai.goto:GO_TO_LOCAL",
    "minigrid.envs.babyai.goto.GoTo": "babyai.goto:GO_TO_IN_MAZE",
    "minigrid.envs.babyai.goto.GoToImpUnlock": "babyai.goto:GO_TO_IMP_UNLOCK",
    "minigrid.envs.babyai.goto.GoToDoor": "babyai.goto:GO_TO_DOOR",
    "minigrid.envs.babyai.goto.GoToObjDoor": "babyai.goto:GO_TO_OBJ_DOOR",
    "minigrid.envs.babyai.goto.GoToSeq": "babyai.level_gen",
    "minigrid.envs.babyai.open.Open": "babyai.open:OPEN_IN_MAZE",
    "minigrid.envs.babyai.open.OpenRedDoor": "babyai.open:OPEN_RED_DOOR",
    "minigrid.envs.babyai.open.OpenDoor": "babyai.open:OPEN_ONE_DOOR",
    "minigrid.envs.babyai.open.OpenTwoDoors": "babyai.open:OPEN_TWO_DOORS",
    "minigrid.envs.babyai.open.OpenDoorsOrder": "babyai.open:OPEN_DOORS_ORDER",
    "minigrid.envs.babyai.pickup.Pickup": "babyai.pickup:PICKUP_IN_MAZE",
    "minigrid.envs.babyai.pickup.UnblockPickup": "babyai.pickup:UNBLOCK_PICKUP",
    "minigrid.envs.babyai.pickup.PickupDist": "babyai.pickup:PICKUP_DIST",
    "minigrid.envs.babyai.pickup.PickupAbove": "babyai.pickup:PICKUP_ABOVE",
    "minigrid.envs.babyai.pickup.PickupLoc": "babyai.level_gen",
    "minigrid.envs.babyai.putnext.PutNextLocal": "babyai.put_next:PUT_NEXT_LOCAL",
    "minigrid.envs.babyai.putnext.PutNext": "babyai.put_next:PUT_NEXT_ACROSS",
    "minigrid.envs.babyai.unlock.Unlock": "babyai.unlock:UNLOCK_IN_MAZE",
    "minigrid.envs.babyai.unlock.UnlockLocal": "babyai.unlock:UNLOCK_LOCAL",
    "minigrid.envs.babyai.unlock.KeyInBox": "babyai.unlock:KEY_IN_BOX",
    "minigrid.envs.babyai.unlock.UnlockPickup": "babyai.unlock:UNLOCK_PICKUP",
    "minigrid.envs.babyai.unlock.BlockedUnlockPickup": "babyai.unlock:BLOCKED_UNLOCK_PICKUP",
    "minigrid.envs.babyai.unlock.UnlockToUnlock": "babyai.unlock:UNLOCK_TO_UNLOCK",
    "minigrid.envs.babyai.other.ActionObjDoor": "babyai.other:ACTION_OBJ_DOOR",
    "minigrid.envs.babyai.other.FindObjS5": "babyai.other:FIND_OBJ",
    "minigrid.envs.babyai.other.KeyCorridor": "babyai.other:KEY_CORRIDOR",
    "minigrid.envs.babyai.other.OneRoomS8": "babyai.other:ONE_ROOM",
    "minigrid.envs.babyai.other.MoveTwoAcross": "babyai.put_next:MOVE_TWO_ACROSS",
    "minigrid.envs.babyai.synth.Synth": "babyai.level_gen",
    "minigrid.envs.babyai.synth.SynthLoc": "babyai.level_gen",
    "minigrid.envs.babyai.synth.SynthSeq": "babyai.level_gen",
    "minigrid.envs.babyai.synth.MiniBossLevel": "babyai.level_gen",
    "minigrid.envs.babyai.synth.BossLevel": "babyai.level_gen",
    "minigrid.envs.babyai.synth.BossLevelNoUnlock": "babyai.level_gen",
    "minigrid.envs.babyai.core.levelgen.LevelGen": "babyai.level_gen",
}


def family_of(env_class: type) -> Family:
    """The family of exactly this class: a subclass may have other rules."""
    module = _MODULES.get(f"{env_class.__module__}.{env_class.__qualname__}")
    if module is None:
        raise NotNative(f"the engine does not have the class {env_class.__name__}")
    module, _, name = module.partition(":")
    return getattr(import_module(f"{__name__}.{module}"), name or "FAMILY")
