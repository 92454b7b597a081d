"""Training speed against torch-ac: with memory, and with missions."""

import tempfile
from pathlib import Path

from benchmarks import torch_ac_peer
from benchmarks.runs import in_new_process, train

PEER_FRAMES = 10_000
MEMORY, SHORT = "MiniGrid-MemoryS11-v0", ("curriculum=[]", "frames=3e5", "stop_at_success=null")
# For each env: the peer's model, and our runs as overrides of the env's recipe.
CASES = [
    (MEMORY, "memory", {x: (*SHORT, f"policy.memory={x}") for x in ("mingru", "gru", "lstm")}),
    ("BabyAI-GoToLocal-v0", "text", {"Mission": SHORT}),
]


def main() -> None:
    print("| Env | Ours | Frames/s | torch-ac's model | Frames/s | Ratio |\n" + "|---" * 6 + "|")
    for env_id, model, runs in CASES:
        peer = in_new_process(torch_ac_peer.frames_per_second, env_id, PEER_FRAMES, model)
        for name, overrides in runs.items():
            with tempfile.TemporaryDirectory() as folder:
                run = train(env_id, Path(folder), *overrides, "evaluate_episodes=1")
            ours = run.steady_frames_per_second
            print(
                f"| {env_id} | {name} | {ours:,.0f} | {model} | {peer:,.0f} | {ours / peer:.0f}x |"
            )


if __name__ == "__main__":
    main()
