"""The two papers' decision processes as Gymnasium environments. Importing this module registers them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nfvopt.engine.compiled import Flags
from nfvopt.learned.extra import require_extra
from nfvopt.learned.pareto.process import PARALLEL
from nfvopt.learned.pg_cnn.process import SHARING
from nfvopt.learned.stepping.episodes import Episodes
from nfvopt.model.errors import InputError, UnsupportedError
from nfvopt.model.instance import Instance
from nfvopt.model.limits import MAX_NODES
from nfvopt.model.solution import Solution

require_extra("an environment", "gymnasium")

import gymnasium  # noqa: E402
from gymnasium import spaces  # noqa: E402
from gymnasium.vector import AutoresetMode, VectorEnv  # noqa: E402
from gymnasium.vector.utils import batch_space  # noqa: E402

Observation = dict[str, NDArray[Any]]

_PROCESSES = {"Sharing": SHARING, "Parallel": PARALLEL}


class PlacementVectorEnv(VectorEnv[Observation, Any, NDArray[Any]]):
    """Each episode is one of `instances`, drawn at random. One that has ended starts anew in the next step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, problem: str, instances: Instance | Sequence[Instance], num_envs: int = 1) -> None:
        self._instances = [instances] if isinstance(instances, Instance) else list(instances)
        if not self._instances:
            raise InputError("an environment needs at least one instance")
        for instance in self._instances:
            if lacking := _PROCESSES[problem].handles.lacks(instance):
                raise UnsupportedError(f"{instance.name}: the {problem} environment does not handle {lacking}")
        self._episodes = Episodes(_PROCESSES[problem], num_envs, self._instances)
        self._ended = np.zeros(num_envs, bool)
        arrays = self._episodes.observations._asdict()
        self.num_envs = num_envs
        self.single_observation_space = spaces.Dict({name: _space(array) for name, array in arrays.items()})
        self.single_action_space = spaces.Discrete(arrays["mask"].shape[1])
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._ended[:] = True
        self._start_ended()
        self._ended[:] = False
        return self._observe(), {}

    def step(self, actions: Any) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        rewards, _ = self._episodes.step(actions)
        self._start_ended()
        self._ended = ~self._episodes.live & ~self._ended
        return self._observe(), rewards, self._ended.copy(), np.zeros(self.num_envs, bool), {}

    def action_masks(self) -> Flags:
        return np.array(self._episodes.observations.mask)

    def solution(self, slot: int) -> Solution:
        """What that episode has placed so far."""
        return self._episodes.solution(slot)

    def _start_ended(self) -> None:
        for slot in np.flatnonzero(self._ended).tolist():
            self._episodes.start(slot, self._instances[self.np_random.integers(len(self._instances))])

    def _observe(self) -> Observation:
        arrays = self._episodes.observations._asdict()
        return {name: array.astype(np.int8 if name == "mask" else array.dtype) for name, array in arrays.items()}


class PlacementEnv(gymnasium.Env[Observation, Any]):
    """One episode at a time."""

    def __init__(self, problem: str, instances: Instance | Sequence[Instance]) -> None:
        self._batch = PlacementVectorEnv(problem, instances)
        self.observation_space = self._batch.single_observation_space
        self.action_space = self._batch.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch.np_random = self.np_random
        return _first(self._batch.reset()[0]), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        observations, rewards, ended, _, _ = self._batch.step([action])
        return _first(observations), float(rewards[0]), bool(ended[0]), False, {}

    def action_masks(self) -> Flags:
        return self._batch.action_masks()[0, :]

    def solution(self) -> Solution:
        """What the episode has placed so far."""
        return self._batch.solution(0)


def _space(array: NDArray[Any]) -> spaces.Space[Any]:
    if array.dtype == bool:
        return spaces.MultiBinary(array.shape[1])
    low, high = (-1, 1) if array.dtype == np.float32 else (0, MAX_NODES)
    return spaces.Box(low, high, array.shape[1:], array.dtype.type)


def _first(observations: Observation) -> Observation:
    return {name: array[0] for name, array in observations.items()}


for _problem in _PROCESSES:
    gymnasium.register(
        f"nfvopt/{_problem}-v0",
        f"{__name__}:PlacementEnv",
        vector_entry_point=f"{__name__}:PlacementVectorEnv",
        kwargs={"problem": _problem},
    )
