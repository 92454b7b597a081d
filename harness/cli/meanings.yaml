# What `harness list` and the manual say of each key: by kind, and then where a class differs.
config:
  env: An id, a block, a pattern such as BabyAI-GoTo*, or a list of them for a mix.
  wrappers: Blocks of Gymnasium wrappers, innermost first. Each gets the env as its first argument.
  rules: Blocks of batched changes to rewards, endings and actions.
  backend: native or gymnasium. With auto, the engine runs every env that it can run exactly.
  num_envs: The number of envs that are played side by side.
  workers: The number of processes that step envs on the gymnasium backend.
  policy: The network, as a block.
  algorithm: The update rule, as a block.
  bonus: An exploration bonus, as a block.
  scaler: A block of harness.Standardizer, harness.SumStandardizer or harness.PenaltyWarmup, for the rewards that are trained on.
  reward_scale: Multiplies the rewards that are trained on, after the scaler and before the bonus is added.
  levels: A fixed set of training levels, as a count, a list of seeds, or a range such as 100..200.
  curriculum: The envs to train on, in order, before env.
  promote_at_success: Move to the next stage once this share of the recent episodes succeed.
  promote_at_return: Move to the next stage once the recent episodes' mean return reaches this.
  promote_after_frames: Move to the next stage after this many frames, unless another rule is met first.
  warm_start: Another run, whose network and weights this one starts from.
  reset_layers: The layers that a warm start leaves at their initial weights.
  freeze_layers: The layers that are not trained.
  games: A folder of recorded games to learn from.
  ranking: The ranking file that harness.TREX reads, in place of the folder's own.
  reward: A learned reward to train on in place of the env's, as a block or its run's folder.
  seed: The seed of the weights, the training levels and the sampled actions.
  frames: The budget, in steps of all envs. The last rollout is finished, so a run may go a little over.
  episodes: The budget, in episodes. If frames is given too, the first to be reached ends the run.
  stop_at_success: End once this share of the recent episodes succeed.
  stop_at_return: End once the recent episodes' mean return reaches this. With stop_at_success, both must hold.
  evaluate_every: The frames between points of the held-out curve. It also keeps best_net.pth.
  evaluate_episodes: The episodes for each held-out score, at most 10,000,000.
  evaluate_envs: Other envs that the held-out curve follows, or stages for those of the curriculum.
  checkpoint_every: The frames between checkpoints.
  checkpoint_every_episodes: The episodes between checkpoints.
  keep_weights: Keep only this many of the newest weight files, 2 or more.
  tensorboard: Whether to write the metrics for TensorBoard too. It needs the tensorboard extra.
  device: cpu, cuda or mps. With auto, a GPU is used only for a large network.
  threads: The number of torch's threads. auto is 1, since these networks gain little from more.
  confirm_within: End only if the success on 1,000 held-out levels is within this of stop_at_success.
  auxiliary_envs: Envs that are trained on beside env, but not scored.
  sampler: A block that picks the task and the level of each episode.
  callbacks: Blocks or objects that watch the run, such as loggers.
  info_keys: The keys of the env's info to log.
  merge_inputs: Whether to cut long missions and merge unknown words and cell codes, as release 0.1 did.
  learners: The number of processes that share the run.
  fail_at_limit: Whether to train as if the step limit terminated an episode.
envs:
  size: The grid's side, with its walls.
  grid_size: The grid's side, with its walls.
  width: The grid's width, with its walls.
  height: The grid's height, with its walls.
  room_size: A room's side, with its walls.
  num_rows: Rows of rooms.
  num_cols: Columns of rooms.
  num_dists: Objects that the mission is not about.
  num_objs: Objects in the level.
  numObjs: Objects in the level.
  n_obstacles: Moving obstacles.
  num_crossings: Rivers of obstacles to cross.
  obstacle_type: The class of the obstacles.
  minNumRooms: The fewest rooms.
  maxNumRooms: The most rooms.
  maxRoomSize: A room's longest side.
  agent_start_pos: The agent's first cell; null is random.
  agent_start_dir: The agent's first direction, 0 to 3 clockwise from east.
  max_steps: The step limit, which also rescales the reward; null is the env's own.
  agent_view_size: The side of the agent's view.
  see_through_walls: Whether walls and closed doors hide nothing.
  render_mode: How the env is drawn. Training does not draw it.
  screen_size: The window's side, in pixels.
  highlight: Whether pictures shade the agent's view.
  tile_size: A cell's side in pictures, in pixels.
  agent_pov: Whether pictures show only the agent's view.
algorithms:
  rollout_steps: Steps of each env between updates.
  epochs: Passes over each rollout.
  minibatch: Steps in each gradient step.
  bundle: Up to this many identical observations share a minibatch; 1 is the textbook shuffle.
  recurrence: Steps in each sequence that a recurrent policy is trained on.
  normalize_advantages: Whether advantages are standardised over the rollout.
  advantage_momentum: The share of the advantages' running mean and variance that each rollout keeps.
  adam_eps: The epsilon in the optimiser's denominator.
  lr: The learning rate, or a schedule.
  gamma: The discount.
  gae_lambda: The lambda of generalised advantage estimation.
  clip: How far the probability ratio may move from 1, or a schedule.
  entropy_weight: The weight of the entropy bonus, or a schedule.
  log_barrier_weight: The weight of a penalty that keeps every action tried, or a schedule.
  value_weight: The weight of the value loss.
  max_grad_norm: Gradients are scaled down to this norm; null leaves them.
  optimizer: adam, or soap, which is Adam in the eigenbasis of each layer's gradients.
  updates: Gradient steps after each rollout.
harness.DualValuePPO:
  bonus_gamma: The discount of the bonus.
  episodic_bonus: Whether the bonus's return ends with the episode.
harness.ACKTR:
  kl_clip: The trust region, as a KL divergence for each step.
  damping: Added to the Fisher matrix's diagonal.
  momentum: The momentum of the natural gradient.
  factor_decay: The decay of the running Kronecker factors.
  decompose_every: Updates between eigendecompositions of the factors.
  fisher_samples: Steps of each rollout that estimate the factors.
harness.REINFORCE:
  rollout_steps: Longer episodes are cut here.
harness.DQN:
  capacity: Steps in the replay buffer.
  n_step: Rewards in each target before it bootstraps.
  epsilon: The final share of random actions, or a schedule.
  explore_frames: Frames over which the share of random actions falls from 1 to epsilon.
  target_every: How often the target network is renewed, in rollouts.
  gap_increase: The alpha of advantage learning, which widens the best action's lead.
harness.CQL:
  conservatism: The weight of the penalty on actions that the games did not take.
harness.TREX:
  pairs: Pairs of snippets in each gradient step.
  updates: Gradient steps between reports.
  shortest: The fewest steps in a snippet.
  longest: The most steps in a snippet.
  sparsity: The weight of the penalty on the rewards' size.
  held_out: The share of games that is never trained on.
policies:
  actions: How many of the env's first actions to use, a list of them, or all; auto is what the task needs.
  pixels: Whether the image is RGB, which alone is scaled.
  channels: The channels of each convolution.
  kernel: The convolutions' kernel side.
  stride: The convolutions' stride.
  hidden: The width of each dense layer.
  embedding: The size of a learned vector for each cell; 0 reads the raw codes.
  mission: Whether to read the mission, or a func block that encodes it.
  memory: gru, lstm, mingru, or a func block of a recurrent cell.
  stack: How many of the last views to read.
  separate_critic: Whether the value has dense layers of its own.
  carried: Whether the carried object shifts the cell embedding.
  channels_first: Whether the image's first axis holds its channels.
  extra_parts: Other keys of the observation to read.
  words: Words beside minigrid's that get a learned vector.
  cell_codes: How many object types, colours and states there are.
  direction: Whether to read the agent's direction.
  previous_action: Whether to read its own last action.
harness.MapPolicy:
  width: The features of each object on the map.
  heads: Attention heads over the objects.
  whole_view: Whether the network also gets every cell of the view, and objects that no path leads to.
  full_grid: Whether the image is the whole grid, as FullyObsWrapper gives it, and not the agent's view.
harness.ViewOnlyPolicy:
  features: The size of the view's embedding and of the GRU.
  hidden: The width of the actor's and the critic's layer.
  network: The normalisation after each layer, which is batch_norm, layer_norm or none with plain.
bonuses:
  weight: Multiplies the bonus; it can be a schedule.
  key: What counts as a visit, the view or the simulator's state or whole grid.
  standardize: Whether the novelty is a z-score.
  momentum: The share of the novelty's running mean and variance that each rollout keeps.
  network: The papers' layers with batch_norm, with layer_norm or plain; or small ones, which are quicker.
  features: The size of a view's embedding.
  epochs: Passes of the bonus's network over each rollout.
  lr: The learning rate of the bonus's network.
  minibatch: Samples in each gradient step of the bonus's network.
  updates: The most gradient steps of the bonus's network after each rollout; null is no limit.
harness.MapBonus:
  cells: How many newly seen cells pay as much as unlocking a door.
  discovery: What opening a box or first carrying a kind of object pays, where unlocking a door pays 1.
  facing: What first facing an object pays.
harness.RNDBonus:
  outputs: The size of the target network's output.
harness.ICMBonus:
  beta: The forward model's share of the loss.
harness.E3BBonus:
  ridge: Added to the diagonal of the episode's covariance.
harness.DEIRBonus:
  queue: How many recent novel views the fake transitions are drawn from.
harness.NovelDBonus:
  alpha: How much of the last view's novelty is subtracted.
harness.ETDBonus:
  symmetric: The axes of the distance's Euclidean part.
  asymmetric: The axes of the distance's one-way part.
  horizon: The typical gap, in steps, between the views of a training pair.
samplers:
  floor: Added to each task's learnability, so that solved tasks are not forgotten.
  window: About how many of a task's last episodes give its success rate.
  score: An episode's mean of max(GAE, 0), or with value_loss of abs(GAE). GAE is cut at each rollout's end.
  temperature: A level's weight is (1 / rank) to the power of 1 / temperature.
  staleness: The share of replays that go by how long ago a level was played.
  replay_probability: How often an episode is a replay.
  capacity: How many levels of highest score the buffer keeps, at most 1,000,000.
  gamma: The discount in the score, apart from the algorithm's.
  gae_lambda: The lambda in the score, apart from the algorithm's.
