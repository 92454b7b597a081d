env:
- func: gymnasium.make
  id: BabyAI-GoToRedBallGrey-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToRedBall-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToRedBallNoDists-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToObj-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToObjS4-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToObjS6-v1
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocal-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocalS5N2-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocalS6N2-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocalS6N3-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocalS6N4-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocalS7N4-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocalS7N5-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocalS8N2-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocalS8N3-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocalS8N4-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocalS8N5-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocalS8N6-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToLocalS8N7-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoTo-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToOpen-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToObjMaze-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToObjMazeOpen-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToObjMazeS4R2-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToObjMazeS4-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToObjMazeS5-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToObjMazeS6-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToObjMazeS7-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToImpUnlock-v1
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToSeq-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToSeqS5R2-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToRedBlueBall-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToDoor-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-GoToObjDoor-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-Open-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OpenRedDoor-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OpenDoor-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OpenDoorDebug-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OpenDoorColor-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OpenDoorLoc-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OpenTwoDoors-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OpenRedBlueDoors-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OpenRedBlueDoorsDebug-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OpenDoorsOrderN2-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OpenDoorsOrderN4-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OpenDoorsOrderN2Debug-v1
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OpenDoorsOrderN4Debug-v1
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-Pickup-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-UnblockPickup-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PickupLoc-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PickupDist-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PickupDistDebug-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PickupAbove-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PutNextLocal-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PutNextLocalS5N3-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PutNextLocalS6N4-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PutNextS4N1-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PutNextS5N2-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PutNextS5N1-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PutNextS6N3-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PutNextS7N4-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PutNextS5N2Carrying-v1
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PutNextS6N3Carrying-v1
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-PutNextS7N4Carrying-v1
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-Unlock-v1
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-UnlockLocal-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-UnlockLocalDist-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-KeyInBox-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-UnlockPickup-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-UnlockPickupDist-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-BlockedUnlockPickup-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-UnlockToUnlock-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-ActionObjDoor-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-FindObjS5-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-FindObjS6-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-FindObjS7-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-KeyCorridor-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-KeyCorridorS3R1-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-KeyCorridorS3R2-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-KeyCorridorS3R3-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-KeyCorridorS4R3-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-KeyCorridorS5R3-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-KeyCorridorS6R3-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OneRoomS8-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OneRoomS12-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OneRoomS16-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-OneRoomS20-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-MoveTwoAcrossS5N2-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-MoveTwoAcrossS8N9-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-Synth-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-SynthS5R2-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-SynthLoc-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-SynthSeq-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-MiniBossLevel-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-BossLevel-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-BossLevelNoUnlock-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-BlockedUnlockPickup-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-LavaCrossingS9N1-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-LavaCrossingS9N2-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-LavaCrossingS9N3-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-LavaCrossingS11N5-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-SimpleCrossingS9N1-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-SimpleCrossingS9N2-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-SimpleCrossingS9N3-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-SimpleCrossingS11N5-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-DistShift1-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-DistShift2-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-DoorKey-5x5-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-DoorKey-6x6-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-DoorKey-8x8-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-DoorKey-16x16-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Dynamic-Obstacles-5x5-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Dynamic-Obstacles-Random-5x5-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Dynamic-Obstacles-6x6-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Dynamic-Obstacles-Random-6x6-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Dynamic-Obstacles-8x8-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Dynamic-Obstacles-16x16-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Empty-5x5-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Empty-Random-5x5-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Empty-6x6-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Empty-Random-6x6-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Empty-8x8-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Empty-16x16-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Fetch-5x5-N2-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Fetch-6x6-N2-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Fetch-8x8-N3-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-FourRooms-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-GoToDoor-5x5-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-GoToDoor-6x6-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-GoToDoor-8x8-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-GoToObject-6x6-N2-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-GoToObject-8x8-N2-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-KeyCorridorS3R1-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-KeyCorridorS3R2-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-KeyCorridorS3R3-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-KeyCorridorS4R3-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-KeyCorridorS5R3-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-KeyCorridorS6R3-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-LavaGapS5-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-LavaGapS6-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-LavaGapS7-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-LockedRoom-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-MemoryS17Random-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-MemoryS13Random-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-MemoryS13-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-MemoryS11-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-MemoryS9-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-MemoryS7-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-MultiRoom-N2-S4-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-MultiRoom-N4-S5-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-MultiRoom-N4-S5-v1
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-MultiRoom-N6-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-1Dl-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-1Dlh-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-1Dlhb-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-2Dl-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-2Dlh-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-2Dlhb-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-1Q-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-2Q-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-Full-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-2Dlhb-v1
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-1Q-v1
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-2Q-v1
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-ObstructedMaze-Full-v1
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-PutNear-6x6-N2-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-PutNear-8x8-N3-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-RedBlueDoors-6x6-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-RedBlueDoors-8x8-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-Unlock-v0
  weight: 1.0
- func: gymnasium.make
  id: MiniGrid-UnlockPickup-v0
  weight: 1.0
- func: gymnasium.make
  id: BabyAI-BossLevel-v0
  weight: 40.0
- func: gymnasium.make
  id: BabyAI-MiniBossLevel-v0
  weight: 20.0
wrappers: []
rules: []
backend: auto
num_envs: 512
workers: 0
policy:
  func: harness.MapPolicy
  width: 32
  heads: 4
  hidden:
  - 96
  - 64
  words: []
  cell_codes:
  - 11
  - 6
  - 4
  mission: true
  whole_view: false
  full_grid: false
algorithm:
  func: harness.PPO
  rollout_steps: 16
  epochs: 1
  minibatch: 2048
  bundle: 1
  lr:
    func: harness.LinearSchedule
    start: 0.0015
    end: 5.0e-05
    frames: 22000000
  gamma: 0.995
  gae_lambda: 0.9
  clip: 0.2
  entropy_weight: 0.012
  value_weight: 0.5
  max_grad_norm: 0.5
  optimizer: soap
  log_barrier_weight: 0.0
  recurrence: 32
  normalize_advantages: true
  advantage_momentum: 0.0
  adam_eps: 1.0e-08
bonus:
  func: harness.MapBonus
  weight: 0.02
  cells: 20.0
  discovery: 0.5
  facing: 0.25
scaler: null
reward_scale: 5.0
levels: null
curriculum: []
promote_at_success: 0.9
promote_at_return: null
promote_after_frames: null
warm_start: first-stage
reset_layers: []
freeze_layers: []
games: null
ranking: null
reward: null
seed: 1
frames: 22000000
episodes: null
stop_at_success: null
stop_at_return: null
evaluate_every: null
evaluate_episodes: 10
evaluate_envs: []
checkpoint_every: 1000000
checkpoint_every_episodes: null
keep_weights: null
tensorboard: false
device: auto
threads: 1
confirm_within: null
auxiliary_envs: []
sampler:
  func: harness.LearnabilitySampler
  floor: 0.002
  window: 200
callbacks: []
info_keys: []
merge_inputs: false
learners: 1
fail_at_limit: false
