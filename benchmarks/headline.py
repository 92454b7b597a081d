"""DoorKey-8x8 against torch-ac, and the engine against EnvPool."""

import tempfile
from pathlib import Path

from benchmarks import torch_ac_peer
from benchmarks.runs import in_new_process, score_in_minigrid, train
from benchmarks.stepping import envpool_steps_per_second, native_steps_per_second

DOOR_KEY = "MiniGrid-DoorKey-8x8-v0"


def main() -> None:
    peer = in_new_process(torch_ac_peer.frames_per_second, DOOR_KEY)
    print(f"torch-ac: {peer:,.0f} frames/s, so {30_000 / peer:.1f} s for 30,000 frames\n")
    print("| Seed | Process | Frames | Frames/s | Against torch-ac | Memory | Success | Return |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        train(DOOR_KEY, Path(folder, "warm-up"), "frames=1")
        for seed in (1, 2, 3):
            run = train(DOOR_KEY, Path(folder, str(seed)), f"seed={seed}")
            score = score_in_minigrid(Path(folder, str(seed)))
            print(
                f"| {seed} | {run.process_seconds:.1f} s | {run.frames:,} "
                f"| {run.frames_per_second:,.0f} | {run.frames_per_second / peer:.0f}x "
                f"| {run.peak_megabytes:.0f} MB "
                f"| {score['success_rate']:.1%} | {score['return_mean']:.3f} |"
            )
    print("\n| Env | Engine, steps/s | EnvPool, steps/s | Ratio |\n" + "|---" * 4 + "|")
    for env_id in (DOOR_KEY, "MiniGrid-MultiRoom-N6-v0"):
        ours, theirs = native_steps_per_second(env_id), envpool_steps_per_second(env_id)
        print(f"| {env_id} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.0f}x |")


if __name__ == "__main__":
    main()
