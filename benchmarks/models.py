"""Training speed against torch-ac: at equal work, with memory, and with missions."""

import tempfile
from pathlib import Path

from benchmarks import torch_ac_peer
from benchmarks.runs import in_new_process, train

PEER_FRAMES = 10_000
EQUAL_WORK = (
    "num_envs=16",
    "policy.func=benchmarks.starter_policy.StarterPolicy",
    "algorithm={rollout_steps: 128, epochs: 4, minibatch: 256, lr: 1e-3}",
    "bonus=null",
    "frames=6e4",
)
MEMORY, SHORT = "MiniGrid-MemoryS11-v0", ("curriculum=[]", "frames=3e5", "stop_at_success=null")
# For each env: the peer's model, and our runs as overrides of the env's recipe.
CASES = [
    ("MiniGrid-DoorKey-8x8-v0", "plain", {"Equal work": EQUAL_WORK}),
    (MEMORY, "memory", {x: (*SHORT, f"policy.memory={x}") for x in ("mingru", "gru", "lstm")}),
    ("BabyAI-GoToLocal-v0", "text", {"Mission": SHORT}),
]


def main() -> None:
    print("| Env | Ours | Frames/s | torch-ac's model | Frames/s | Ratio |\n" + "|---" * 6 + "|")
    for env_id, model, runs in CASES:
        peer = in_new_process(torch_ac_peer.frames_per_second, env_id, PEER_FRAMES, model)
        for name, overrides in runs.items():
            with tempfile.TemporaryDirectory() as folder:
                first, *_, last = train(
                    env_id, Path(folder), *overrides, "evaluate_episodes=1"
                ).rows
            # Without the first update, as for the peer.
            ours = (last["frames"] - first["frames"]) / (last["seconds"] - first["seconds"])
            print(
                f"| {env_id} | {name} | {ours:,.0f} | {model} | {peer:,.0f} | {ours / peer:.0f}x |"
            )


if __name__ == "__main__":
    main()
