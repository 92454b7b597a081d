from contextlib import closing

import gymnasium
import numpy as np
import pytest
import torch

import harness
from harness.collection.collector import Collector
from harness.collection.replay import ReplayBuffer
from harness.envs.spaces import batchable_space
from harness.evaluation.scoring import evaluate
from harness.models.inputs import select_parts
from harness.models.map.requirements import suits_a_map
from tests.toys import rows, same_weights, train

ENV = "MiniGrid-DoorKey-5x5-v0"
MAP = {"policy": {"func": "harness.MapPolicy"}, "bonus": {"func": "harness.MapBonus"}}


def inputs_after_some_steps(count=12, env="BabyAI-MiniBossLevel-v0", **options):
    with closing(harness.make_vec(env, count)) as envs:
        torch.manual_seed(0)
        spaces = envs.single_observation_space, envs.single_action_space
        policy = harness.MapPolicy(*spaces, **options)
        observation, state = envs.reset(seed=0)[0], policy.initial_state(count)
        for actions in np.random.default_rng(0).integers(6, size=(8, count)):
            inputs, state = policy.preprocessor.observe(
                select_parts(observation, policy.reads), state
            )
            observation, state = (
                envs.step(actions)[0],
                policy.preprocessor.after_action(state, actions),
            )
    return policy, inputs


@pytest.mark.parametrize(
    "options",
    [{}, {"width": 64, "heads": 3, "whole_view": True}, {"env": ENV, "count": 1, "mission": False}],
)
def test_the_compiled_network_has_the_gradient_of_plain_torch(options):
    """The kernels take float32 only, so float64 runs the code that a GPU does."""
    policy, inputs = inputs_after_some_steps(**options)
    gradients = []
    for dtype in (torch.float32, torch.float64):
        tensors = [t.to(dtype) if t.is_floating_point() else t for t in policy.tensors(inputs)]
        logits, values = policy.to(dtype)(*tensors)
        loss = (100 * logits).sin().sum() + (100 * values).cos().sum()
        gradients.append(torch.autograd.grad(loss, list(policy.parameters())))
    for compiled, plain in zip(*gradients, strict=True):
        torch.testing.assert_close(compiled, plain.float(), rtol=1e-3, atol=1e-4)


def test_a_sample_does_not_depend_on_the_rest_of_its_batch():
    policy, inputs = inputs_after_some_steps()
    together = policy(*policy.tensors(inputs))[0]
    for row, logits in enumerate(together):
        alone = policy(*policy.tensors({name: part[[row]] for name, part in inputs.items()}))[0]
        torch.testing.assert_close(alone[0], logits)


def test_a_run_resumes_bit_for_bit(workdir):
    train("whole", "env.max_steps=30", **MAP)
    train("resumed", "env.max_steps=30", **MAP, frames=256)
    harness.Trainer.resume("resumed", ["frames=512"]).run()
    assert same_weights("whole", "resumed") and rows("whole") == rows("resumed")
    assert rows("whole")[0]["bonus_mean"] > 0


@pytest.mark.parametrize(
    "policy", [MAP["policy"], {"func": "harness.ConvPolicy", "previous_action": True, "stack": 2}]
)
def test_dqn_replays_the_inputs_that_it_acted_on_and_resumes_bit_for_bit(workdir, policy):
    keys = {"policy": policy, "algorithm": {"func": "harness.DQN", "capacity": 400, "minibatch": 8}}
    train("whole", "env.max_steps=7", **keys)
    train("resumed", "env.max_steps=7", **keys, frames=256)
    harness.Trainer.resume("resumed", ["frames=512"]).run()
    assert same_weights("whole", "resumed") and rows("whole") == rows("resumed")

    net, rng = harness.load_net("whole"), np.random.default_rng(0)
    with closing(harness.make_vec(ENV, 2, max_steps=7)) as envs:
        collector, replay, played = Collector(envs, net, 5, rng), ReplayBuffer(net, 2, 99), set()
        collector.start(seed=0)
        for _ in range(4):
            replay.add(rollout := collector.collect())
            ends = (rollout.input_rows.ravel(), rollout.next_input_rows.ravel())
            played |= steps(*map(rollout.inputs.parts, ends), rollout.actions.ravel())
    batch = replay.sample(2000, 1, 0.9, rng)
    assert steps(batch.inputs, batch.next_inputs, batch.actions) == played


def steps(inputs, next_inputs, actions):
    return {
        (action, *(part[row].tobytes() for part in (*inputs.values(), *next_inputs.values())))
        for row, action in enumerate(actions)
    }


def test_acktr_says_that_it_cannot_train_it(workdir):
    with pytest.raises(harness.UserError, match=r"K-FAC covers|ACKTR"):
        train("run", policy=MAP["policy"], algorithm={"func": "harness.ACKTR"})


class Reordered(gymnasium.ActionWrapper):
    def __init__(self, env, order):
        super().__init__(env)
        self.order, self.action_space = order, gymnasium.spaces.Discrete(len(order))

    def action(self, action):
        return self.order[action]


@pytest.mark.parametrize(
    ("order", "effect"),
    [
        ([1, 0, 2], "0 turns right"),
        ([0, 1, 3, 2], "2 leaves the agent in place"),
        ([0, 1, 2, 2], "3 moves forward"),
    ],
)
def test_actions_that_move_the_agent_otherwise_are_refused(workdir, order, effect):
    with pytest.raises(harness.UserError, match=f"this env's action {effect}"):
        train("run", **MAP, wrappers=[{"func": Reordered, "order": order}])
    assert not (workdir / "run").exists()


@pytest.mark.parametrize(
    "change",
    [
        {"wrappers": [{"func": Reordered, "order": [0, 1, 2, 5]}]},
        {"wrappers": [{"func": "minigrid.wrappers.StochasticActionWrapper", "prob": 0.7}]},
    ],
)
def test_fewer_or_slipping_actions_suit_the_map(change):
    env = harness.env_from_config({"env": ENV, **change})
    assert suits_a_map(env, batchable_space(env.observation_space))


def test_a_part_that_the_map_cannot_read_is_refused(workdir):
    env = {"func": "tests.models.own_envs.Quiz", "cue": "inventory", "actions": 7}
    with pytest.raises(harness.UserError, match="without inventory"):
        train("run", **MAP, env=env)


def test_the_bonus_needs_the_map(workdir):
    with pytest.raises(harness.UserError, match=r"needs harness\.MapPolicy"):
        train("run", bonus=MAP["bonus"])


def test_the_expert_plays_the_real_minigrid(workdir):
    expert, wins = harness.load_net("expert"), 0
    torch.manual_seed(0)
    for name in ("MiniGrid-KeyCorridorS3R3-v0", "BabyAI-PutNextLocal-v0", "MiniGrid-MemoryS7-v0"):
        env = gymnasium.make(name)
        observation, state, is_over = env.reset(seed=1)[0], None, False
        while not is_over:
            action, state = expert.predict(observation, state)
            observation, reward, terminated, truncated, _ = env.step(action)
            is_over = terminated or truncated
        wins += reward > 0
    assert wins == 3


def test_the_expert_scores_the_same_on_both_backends(workdir):
    expert, config = harness.load_net("expert"), {"env": "BabyAI-MiniBossLevel-v0"}
    native, real = (evaluate(expert, config, 8, backend=each) for each in ("native", "gymnasium"))
    assert native["return_mean"] == real["return_mean"] > 0.5


def test_a_folder_named_expert_comes_first(workdir):
    train("expert", frames=0)
    assert isinstance(harness.load_net("expert"), harness.ConvPolicy)


@pytest.mark.parametrize("kind", ["floor", "wall"])
def test_it_learns_which_goal_a_colour_stands_for(workdir, kind):
    env = {"func": "tests.models.own_envs.Signpost", "kind": kind}
    keys = {"env": env, "num_envs": 32, "frames": 20_000, "evaluate_episodes": 100}
    algorithm = {"minibatch": 128, "epochs": 2}
    result = harness.Trainer(keys | {"algorithm": algorithm}, recipe="general").run()
    assert result.score["success_rate"] >= 0.9
