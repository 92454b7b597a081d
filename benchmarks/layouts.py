"""An env that minigrid does not have."""

from minigrid.core.grid import Grid
from minigrid.core.mission import MissionSpace
from minigrid.core.world_object import Door, Goal, Key
from minigrid.minigrid_env import MiniGridEnv


class TwoRooms(MiniGridEnv):
    """A layout as a user would write it."""

    def __init__(self, max_steps: int) -> None:
        super().__init__(MissionSpace(lambda: "reach the goal"), 10, max_steps=max_steps)

    def _gen_grid(self, width: int, height: int) -> None:
        self.grid = Grid(width, height)
        self.grid.wall_rect(0, 0, width, height)
        self.grid.vert_wall(5, 0)
        self.put_obj(Door("blue", is_locked=True), 5, self._rand_int(1, height - 1))
        self.put_obj(Goal(), width - 2, height - 2)
        self.place_obj(Key("blue"), size=(5, height))
        self.place_agent(size=(5, height))
