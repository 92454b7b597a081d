"""Films a trained agent for the README."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.runs import train
from harness.envs.single import env_from_config
from harness.training.playback import picture_of, play_episode
from harness.training.settings import TEST_SEED
from harness.training.stored import open_policy
from harness.viz.film import Picture, save_gif

FILMED, FILMED_LEVELS = "MiniGrid-DoorKey-8x8-v0", 5


def film(run_dir: Path) -> Iterator[Picture]:
    """The first few held-out levels, however they end."""
    policy, config = open_policy(run_dir, None, trust=False)
    with env_from_config(config) as env:
        for level in range(TEST_SEED, TEST_SEED + FILMED_LEVELS):
            for _ in play_episode(policy, env, level, greedy=False):
                yield picture_of(env)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        train(FILMED, Path(folder))
        save_gif(film(Path(folder)), Path("docs/images/agent.gif"))


if __name__ == "__main__":
    main()
