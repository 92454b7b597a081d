import json
from contextlib import closing

import numpy as np
import pytest
import torch

import harness
from harness.models.export.onnx_model import to_onnx
from harness.models.state import forget
from tests.models.own_blocks import BLOCKS, scrambled
from tests.toys import train

onnxruntime = pytest.importorskip("onnxruntime")

DOOR_KEY, GO_TO = "MiniGrid-DoorKey-5x5-v0", "BabyAI-GoToLocal-v0"
ALL_INPUTS = {"mission": True, "carried": True, "direction": True}
POLICIES = {
    "recurrent": (DOOR_KEY, {"memory": "lstm", "stack": 2, "previous_action": True}),
    "mission": (GO_TO, ALL_INPUTS | {"words": [], "actions": [0, 1, 2, 5, 3]}),
    "blocks": (GO_TO, BLOCKS | {"embedding": 0}),
}


def runner(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def run(given):
        results = session.run(None, {each.name: given[each.name] for each in session.get_inputs()})
        return dict(zip((each.name for each in session.get_outputs()), results, strict=True))

    return run


def probabilities(policy, logits):
    full = np.zeros((len(logits), policy.action_space.n))
    full[:, policy.distribution.choices] = torch.from_numpy(logits).softmax(1)
    return full


@pytest.mark.parametrize("kind", POLICIES)
def test_onnxruntime_agrees_with_torch_over_whole_episodes(kind):
    env_id, keys = POLICIES[kind]
    rng, seen, episodes = np.random.default_rng(0), [], np.zeros(5)
    with closing(harness.make_vec(env_id, 5, max_steps=20)) as envs:
        spaces = envs.single_observation_space, envs.single_action_space
        policy = scrambled(harness.ConvPolicy(*spaces, hidden=[16], **keys))
        run = runner(to_onnx(policy).SerializeToString())
        observation, _ = envs.reset(seed=0)
        ours, theirs = policy.initial_state(5), policy.initial_state(5)
        while episodes.min() < 2:
            logits, values, ours = policy.step(observation, ours)
            results = run(observation | theirs)
            seen.append(probabilities(policy, logits))
            np.testing.assert_allclose(results["probabilities"], seen[-1], atol=1e-5, rtol=0)
            np.testing.assert_allclose(results["value"], values, atol=1e-4)
            actions = rng.choice(policy.distribution.choices, 5)
            observation, _, terminated, truncated, _ = envs.step(actions)
            results["next_previous_action"] = np.eye(7, dtype=np.float32)[actions]
            theirs = {name: results[f"next_{name}"] for name in theirs}
            ended = terminated | truncated
            ours, theirs = (
                forget(policy.preprocessor.after_action(ours, actions), ended),
                forget(theirs, ended),
            )
            episodes += ended
    assert np.ptp(seen, axis=0).max() > 0.1


def test_listed_and_unlisted_words_and_a_greedy_policy():
    with closing(harness.make_vec(GO_TO, 1)) as envs:
        spaces = envs.single_observation_space, envs.single_action_space
        image = envs.reset(seed=0)[0]["image"]
    policy = scrambled(harness.ConvPolicy(*spaces, hidden=[16], mission=True, words=["sky"]))
    policy.greedy = True
    texts = "get the sky", "get the sword", "get the harp, then the sky", "go to a key"
    parts = {"image": image.repeat(4, 0), "mission": np.stack(list(map(harness.tokenize, texts)))}
    model = to_onnx(policy)
    results, (logits, values, _) = runner(model.SerializeToString())(parts), policy.step(parts)
    np.testing.assert_allclose(results["value"], values, atol=1e-4)
    assert np.diff(np.sort(values)).min() > 1e-3
    assert results["probabilities"].tolist() == np.eye(7)[logits.argmax(1)].tolist()
    words = json.loads(model.metadata_props[0].value)
    assert [words.index(word) for word in texts[3].split()] == parts["mission"][3, :4].tolist()


def test_the_command_writes_continuous_actions(command, workdir):
    train("run", env="Pendulum-v1", frames=128, evaluate_episodes=1)
    assert "Outputs: mean, std, value" in command("export", "run", "--out", "new/net.onnx")
    parts = {"vector": np.float32([[0.6, 0.8, -2]])}
    model = (workdir / "new/net.onnx").read_bytes()
    results, outputs = runner(model)(parts), harness.load_net("run").step(parts)[0]
    np.testing.assert_allclose(results["mean"], outputs[:, :1], atol=1e-5)
    np.testing.assert_allclose(results["std"], np.exp(outputs[:, 1:]), atol=1e-5)
    assert b"conv_policy.py" not in model
    assert "must end in .onnx" in command("export", "run", "--out", "run/net.pkl", status=2)


class Branching(harness.ConvPolicy):
    def forward(self, image):
        return super().forward(image if image.max() > 5 else -image)


class OwnState(harness.ConvPolicy):
    def initial_state(self, count):
        return {}


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (harness.MapPolicy, "builds its map in numba code"),
        (Branching, "must not branch"),
        (OwnState, "its own `initial_state`"),
    ],
)
def test_what_onnx_cannot_hold_is_refused(kind, message):
    with pytest.raises(harness.UserError, match=message):
        to_onnx(kind())
