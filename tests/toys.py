"""Small envs with known values, and ways to train and compare short runs."""

import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import torch
from gymnasium import spaces

import harness

ROOT = Path(__file__).parent.parent
SMALL = {
    "env": "MiniGrid-DoorKey-5x5-v0",
    "num_envs": 8,
    "algorithm": {"func": "harness.PPO", "rollout_steps": 16, "minibatch": 64},
    "frames": 512,
    "checkpoint_every": 256,
    "evaluate_episodes": 2,
}


class Corridor(gymnasium.Env):
    """Every step pays `reward`. The episode ends after `length` steps, in the way asked for."""

    action_space = spaces.Discrete(2)

    def __init__(self, length=3, reward=1.0, terminates=True, truncates=False):
        self.length, self.reward, self.flags = length, reward, (terminates, truncates)
        self.observation_space = spaces.Box(0, length, (1,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.steps += 1
        flags = self.flags if self.steps == self.length else (False, False)
        return np.full(1, self.steps, np.float32), self.reward, *flags, {}


class OneState(Corridor):
    """Episodes of one step that pay 1, and look the same before and after it."""

    def __init__(self, terminates):
        super().__init__(1, 1.0, terminates, not terminates)

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0] + 1, {}


class Cue(Corridor):
    """The third step pays 1 for the action that only the first observation showed."""

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = self.np_random.integers(2)
        return np.full(1, 3 * self.cue, np.float32), {}

    def step(self, action):
        _, _, ended, *rest = super().step(action)
        return np.ones(1, np.float32), float(ended and action == self.cue), ended, *rest


class Flattering(Corridor):
    """Episodes of one step, which succeed on every level but a tenth of the held-out ones."""

    def __init__(self):
        super().__init__(1)

    def reset(self, *, seed=None, options=None):
        self.succeeds = seed is None or seed < 10**9 or seed % 10 > 0
        return super().reset(seed=seed)

    def step(self, action):
        return *super().step(action)[:-1], {"is_success": self.succeeds}


class TurnsToNan(Corridor):
    """Pays NaN once it has been stepped 40 times."""

    total = 0

    def step(self, action):
        self.total += 1
        self.reward = np.nan if self.total > 40 else 1.0
        return super().step(action)


class StepValues(harness.Policy):
    """The value of a `Corridor` observation is its number, until it is trained."""

    def __init__(self, observation_space, action_space):
        super().__init__(observation_space, action_space)
        self.scale = torch.nn.Parameter(torch.ones(1))

    def forward(self, vector):
        return vector[:, :1].expand(-1, 2) * self.scale, vector[:, 0] * self.scale


def train(run_dir, *overrides, **changes):
    return harness.Trainer(SMALL | changes, run_dir, overrides).run()


def weights(run_dir):
    return harness.load_net(run_dir, trust=True).state_dict()


def same_weights(first, second):
    ours, theirs = weights(first), weights(second)
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


def rows(run_dir, timing=False):
    lines = Path(run_dir, "metrics.jsonl").read_text().splitlines()
    dropped = () if timing else ("seconds", "fps")
    return [{k: v for k, v in json.loads(line).items() if k not in dropped} for line in lines]


def start(verb, *arguments, **options):
    """One of our commands in a process of its own."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | options.pop("env", {})
    command = [sys.executable, "-m", f"harness.{verb}", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=environment, **pipes, **options)
