"""Starts a run from a config, or resumes one."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from os import PathLike
from pathlib import Path
from pickle import PicklingError
from typing import Any

from harness.config.overrides import Overrides, listed_overrides
from harness.config.reader import dump_config
from harness.config.types import is_plain
from harness.distributed.gloo import GlooTeam, torchrun_rank, torchrun_size
from harness.errors import UserError
from harness.experiment.combinations import learns_a_reward
from harness.experiment.recipes import Source, load_config
from harness.experiment.settings import Settings, check_settings, with_overrides
from harness.experiment.upgrade import upgraded
from harness.jit.notice import announce_compiling
from harness.models.devices import deterministic, torch_threads
from harness.models.export.pickling import dumps
from harness.runs.files import write_atomically
from harness.runs.run import Run
from harness.training.aids import describe_method
from harness.training.callbacks.dispatch import Callbacks
from harness.training.interrupts import interrupts_deferred
from harness.training.learners.base import Learner
from harness.training.learners.offline import OfflineLearner
from harness.training.learners.online import OnlineLearner
from harness.training.learners.reward import RewardLearner
from harness.training.learners.shared import LeadLearner, follow, lead_learner
from harness.training.loop import Loop
from harness.training.progress.loggers import tensorboard_writer
from harness.training.result import Result
from harness.training.sharing import settle_learners

_CHANGEABLE_ON_RESUME = ("frames", "episodes", "device", "threads", "learners")
_COMPILED = ("harness.models", "harness.collection", "harness.rewards", "harness.algorithms")

logger = logging.getLogger(__name__)


class Trainer:
    """`config` is a YAML file, an env id or a dict, and `overrides` are `key.path=value` texts,
    or a dict, whose values can be classes and other objects.

    `recipe` names a recipe to lay the config over, in place of the one that an id has.
    The config is checked here. Nothing is written until `run` has built every part of it.
    """

    def __init__(
        self,
        config: Source,
        run_dir: str | PathLike[str] | None = None,
        overrides: Overrides = (),
        recipe: str | None = None,
    ) -> None:
        self._name, loaded = load_config(config, listed_overrides(overrides), recipe)
        self._settings = check_settings(loaded)
        self._run = None if run_dir is None else Run(run_dir)
        self._is_new, self._is_extended = True, False
        if self._run is not None:
            self._run.check_unused()
        if self._settings.tensorboard:
            tensorboard_writer()

    @classmethod
    def resume(cls, run_dir: str | PathLike[str], overrides: Overrides = ()) -> "Trainer":
        """A trainer that goes on with a stored run. Only its budget and its hardware change."""
        overrides = listed_overrides(overrides)
        keys = [override.partition("=")[0].strip() for override in overrides]
        for key in keys:
            if key not in _CHANGEABLE_ON_RESUME:
                allowed = ", ".join(_CHANGEABLE_ON_RESUME)
                raise UserError(f"{key} cannot change when a run is resumed; only {allowed} can.")
        run = Run.open(run_dir)
        config = run.read_config(trust=True)
        if "merge_inputs" not in config:
            config = upgraded(config)
        if torchrun_size() > 1:
            config["learners"] = torchrun_size()
        config = with_overrides(config, overrides)
        # The stored policy block is whole, whatever has become of the warm start's folder.
        trainer = cls(config | {"warm_start": None})
        # A key that is newer than the run is not added, since its default may not be what it did.
        checked = trainer._settings.algorithm
        algorithm = {key: checked[key] for key in checked if key in config["algorithm"]}
        trainer._settings = trainer._settings._replace(
            warm_start=config.get("warm_start"), algorithm=algorithm
        )
        trainer._run, trainer._is_new, trainer._is_extended = (
            run,
            False,
            bool({"frames", "episodes"} & set(keys)),
        )
        return trainer

    @property
    def config(self) -> dict[str, Any]:
        """The checked config, with every default. Each "auto" is decided when the run starts."""
        return self._settings._asdict()

    @property
    def run_dir(self) -> Path | None:
        """The run's folder. If none was given, it is known once `run` has started."""
        return None if self._run is None else self._run.folder

    def run(self) -> Result:
        """Trains to the end, and scores the policy on held-out levels.

        After Ctrl-C or SIGTERM, this saves a checkpoint and raises `KeyboardInterrupt`.
        Under `torchrun`, every process calls this and gets the result, and the first one writes.
        """
        result = self._follow() if torchrun_rank() else self._lead()
        if result is None:
            raise KeyboardInterrupt
        return result

    def _lead(self) -> Result | None:
        """None after an interrupt."""
        with self.open_loop() as loop:
            lead = loop.learner if isinstance(loop.learner, LeadLearner) else None
            with interrupts_deferred() as interrupt:

                def is_interrupted() -> bool:
                    return interrupt.is_set() or (lead is not None and lead.is_asked_to_stop)

                for _ in loop.updates(is_interrupted):
                    pass
            result = None if is_interrupted() else loop.result()
            if lead is not None:
                lead.dismiss(result)
            return result

    def _follow(self) -> Result | None:
        settle_learners(self._settings)  # Refuses what the first process does.
        with closing(GlooTeam.under_torchrun()) as team:
            result = follow(team)
        if result is not None:
            self._run = Run(result.run_dir)
        return result

    @contextmanager
    def open_loop(self) -> Iterator[Loop]:
        """Builds the run and locks its folder. For the package's own use, not a public name."""
        settings = settle_learners(self._settings)
        threads = 1 if settings.threads == "auto" else settings.threads
        settings = settings._replace(threads=threads)
        with ExitStack() as stack:
            stack.enter_context(torch_threads(threads))
            if self._run is not None and not self._is_new:
                stack.enter_context(self._run.locked())
            is_untrained = (
                self._run is None or self._is_new or not self._run.resume_states.numbers()
            )
            stack.enter_context(announce_compiling("the policy and its update", *_COMPILED))
            learner = stack.enter_context(_open_learner(settings, is_untrained))
            stack.enter_context(deterministic(learner.device))
            envs, files = learner.envs, _config_files(learner.settings)
            callbacks = Callbacks(learner)
            logger.info("Backend: %s, because %s.", envs.backend, envs.backend_reason)
            logger.info("%s", describe_method(learner.settings, learner.policy))
            if settings.learners != 1:
                logger.info("%s learners share the run.", settings.learners)

            run = self._run = self._run or Run.claim_name(f"{self._name}-seed{settings.seed}")
            if self._is_new:
                stack.enter_context(run.locked())
                run.check_unused()
                spaces = envs.single_observation_space, envs.single_action_space
                is_reward = isinstance(learner, RewardLearner)
                run.write_manifest(*spaces, Settings._fields, learner.policy.greedy, is_reward)
            loop = Loop(run, learner, callbacks)
            if self._is_extended:
                _extend(learner)
                callbacks.have_stopped = False
                files = _config_files(learner.settings)
            for name, content in files.items():
                write_atomically(getattr(run, name), content)
            self._is_new = False
            logger.info("Run folder: %s", run.folder)
            yield stack.enter_context(loop)


def _open_learner(settings: Settings, is_new: bool) -> AbstractContextManager[Learner]:
    if settings.learners > 1:
        return lead_learner(settings, is_new)
    if learns_a_reward(settings.algorithm):
        return closing(RewardLearner(settings, is_new))
    return closing((OnlineLearner if settings.games is None else OfflineLearner)(settings, is_new))


def _extend(learner: Learner) -> None:
    budget = learner.settings.frames
    if budget is not None and budget + learner.frames_per_update <= learner.frames:
        raise UserError(
            f"frames: the run has already trained for {learner.frames:,} frames. "
            "Give the new total, which must be larger."
        )
    if learner.is_solved():
        logger.info("The run has met its stop rule, so it goes on without one.")
        learner.settings = learner.settings._replace(stop_at_success=None, stop_at_return=None)


def _config_files(settings: Settings) -> dict[str, bytes]:
    """The config as YAML and, first, a pickle of the keys that YAML would not give back whole."""
    config = settings._asdict()
    text = dump_config(config).encode()
    objects = {key: value for key, value in config.items() if not is_plain(value)}
    try:
        return ({"pickled_config": dumps(objects)} if objects else {}) | {"config": text}
    except (TypeError, PicklingError) as error:
        raise UserError(
            f"{', '.join(objects)}: an object in the config cannot be stored ({error}). "
            "Give its class and arguments as a `func` block instead."
        ) from None
