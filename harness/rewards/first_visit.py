"""A bonus for reaching a place for the first time in an episode."""

from typing import Any

from harness.collection.rollout import Floats, Rollout
from harness.config.schedules import Schedule, make_callable
from harness.maths import statistics
from harness.rewards.visits import EpisodeVisits, Place, place_keys


class FirstVisitBonus:
    """Pays `weight` for a step to a place that is new in this episode.

    With `key: view` a place is what the agent sees. `key: state` reads the simulator instead: the
    position, the carried object and the locked doors left. `standardize` makes the payments
    z-scores over each rollout before they are weighted.
    """

    def __init__(
        self,
        num_envs: int,
        weight: Schedule = 0.001,
        key: Place = "view",
        standardize: bool = True,
    ) -> None:
        self.weight, self.key, self.standardize = make_callable(weight), key, standardize
        self.reads_simulator = key == "state"
        self.visits = EpisodeVisits(num_envs)

    def __call__(self, rollout: Rollout, frames: int) -> Floats:
        firsts = (
            self.visits.count(place_keys(rollout, self.key), rollout.starts, rollout.ended) == 1
        )
        return self.weight(frames) * (
            statistics.standardize(firsts) if self.standardize else firsts
        )

    def state_dict(self) -> dict[str, Any]:
        return {"visits": self.visits.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.visits.load_state_dict(state["visits"])
