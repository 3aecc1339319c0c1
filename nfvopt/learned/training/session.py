"""One training run in one folder: the loop over epochs, and the checkpoint from which it resumes."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal

import numpy as np
import torch
from pydantic import with_config
from pydantic_core import to_json

from nfvopt.instances.fingerprint import content_hash
from nfvopt.learned.networks import load_into, threads
from nfvopt.learned.training.curves import draw_curves, write_table
from nfvopt.learned.training.learner import Figures, Learner, Workshop, arrays_of
from nfvopt.learned.training.recipe import LEARNERS, Recipe
from nfvopt.learned.weights import Header, read_arrays, read_weights, write_arrays
from nfvopt.model.errors import InputError, UnsupportedError
from nfvopt.model.instance import Instance
from nfvopt.model.output import PathLike, require_writable
from nfvopt.model.validation import CONFIG, located, validate
from nfvopt.solvers.registry import solver_class
from nfvopt.solvers.run import available_cores

_OTHER_FOLDER = "choose another folder, or delete the file to start anew"


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class _Checkpoint:
    format: Literal["nfvopt-checkpoint/1"] = "nfvopt-checkpoint/1"
    run: str  # a hash of all that decides the outcome
    curves: list[Figures] = field(default_factory=list)


def train(
    recipe: Recipe,
    out: PathLike,
    *,
    instances: Sequence[Instance] = (),
    start: PathLike | None = None,
    device: str = "cpu",
    workers: int | None = None,
    checkpoint_seconds: float = 20.0,
    progress: Callable[[Figures], None] | None = None,
) -> list[Figures]:
    """Trains into the folder `out`, or goes on from the checkpoint there. Returns the figures of each epoch.

    `instances` take the place of the recipe's, and `start` names weights to begin with.
    """
    kind = resolve_name(LEARNERS[recipe.solver])
    with located("settings"):
        settings = validate(kind.settings_type, recipe.settings, from_text=True)
    folder, target = _writable(Path(out)), _usable(device)
    workshop = Workshop(_suitable(recipe, instances or recipe.generate()), target, workers or available_cores())
    with _torch_session(recipe.seed, workshop.workers):
        learner: Learner = kind(settings, workshop).to(target)
        if start:
            _begin_with(learner, start, recipe.solver)
        decisive = recipe.solver, recipe.seed, recipe.epochs, settings, _identity(recipe, instances), _digest(start)
        checkpoint = _resume(learner, folder / "checkpoint.safetensors", hashlib.sha256(to_json(decisive)).hexdigest())
        curves, saved = checkpoint.curves, time.perf_counter()
        for epoch in range(len(curves), recipe.epochs):
            began = time.perf_counter()
            figures = learner.epoch(np.random.default_rng([recipe.seed, epoch]), epoch / recipe.epochs)
            if not np.isfinite(list(figures.values())).all():
                raise InputError(f"training diverged in epoch {epoch + 1}; lower learning_rate")
            curves.append({"epoch": epoch + 1, **figures, "seconds": time.perf_counter() - began})
            if time.perf_counter() - saved >= checkpoint_seconds:
                _save(learner, recipe, checkpoint, folder)
                saved = time.perf_counter()
            if progress:
                progress(curves[-1])
        _save(learner, recipe, checkpoint, folder)
    if curves:
        draw_curves(folder / "curves.png", recipe.solver, curves)
    return curves


def _writable(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}; choose another path") from None
    weights = folder / "weights.safetensors"
    if weights.exists() and not (folder / "checkpoint.safetensors").exists():
        raise InputError(f"{weights}: would be overwritten; {_OTHER_FOLDER}")
    require_writable(weights)
    return folder


def _usable(device: str) -> torch.device:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"torch cannot use the device {device!r} ({str(error).splitlines()[0]}); try cpu") from None
    return torch.device(device)


def _suitable(recipe: Recipe, instances: Sequence[Instance]) -> Sequence[Instance]:
    if not instances:
        raise InputError("there is nothing to train on; list instances in the recipe, or name instance files")
    for instance in instances:
        if lacking := solver_class(recipe.solver).handles.lacks(instance):
            raise UnsupportedError(f"{instance.name}: {recipe.solver!r} does not handle {lacking}; leave it out")
        if not any(request.chain for request in instance.requests):
            raise InputError(f"{instance.name}: has no function to place, so nothing to learn from; leave it out")
    return instances


@contextmanager
def _torch_session(seed: int, workers: int) -> Iterator[None]:
    """Seeds the first weights, and leaves torch as the caller had it."""
    with torch.random.fork_rng(devices=[]), threads(workers):
        torch.default_generator.manual_seed(seed)
        yield


def _begin_with(learner: Learner, path: PathLike, solver: str) -> None:
    with located(path):
        load_into(lambda: learner.network, read_weights(path, solver)[0])


def _identity(recipe: Recipe, instances: Sequence[Instance]) -> object:
    return [content_hash(instance) for instance in instances] or recipe.instances


def _digest(path: PathLike | None) -> str | None:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if path else None


def _resume(learner: Learner, path: Path, run: str) -> _Checkpoint:
    if not path.exists():
        return _Checkpoint(run=run)
    with located(path):
        arrays, fields = read_arrays(path, _OTHER_FOLDER)
        checkpoint = validate(_Checkpoint, fields)
        if checkpoint.run != run:
            raise InputError(f"belongs to a run with another recipe or other instances; {_OTHER_FOLDER}")
    learner.restore(arrays)
    checkpoint.curves[:] = (row | {name: int(row[name]) for name in ("epoch", "steps")} for row in checkpoint.curves)
    return checkpoint


def _save(learner: Learner, recipe: Recipe, checkpoint: _Checkpoint, folder: Path) -> None:
    write_arrays(folder / "checkpoint.safetensors", learner.snapshot(), checkpoint)
    header = Header(solver=recipe.solver, network=learner.sizes, recipe=asdict(recipe), epochs=len(checkpoint.curves))
    write_arrays(folder / "weights.safetensors", arrays_of(learner.network.state_dict()), header)
    write_table(folder / "curves.csv", checkpoint.curves)
