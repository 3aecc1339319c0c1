"""What the torch networks share: loading, and keeping a policy to the actions that the mask allows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from nfvopt.learned.weights import Arrays, require_fit

Module = TypeVar("Module", bound=nn.Module)

FORBIDDEN = -1e30  # as a score; an infinite one would make gradients undefined


def load_into(make: Callable[[], Module], arrays: Arrays) -> Module:
    with torch.random.fork_rng(devices=[]):  # making it draws first weights, which must not disturb the caller
        network = make()
    require_fit(arrays, {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()})
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    return network


def as_tensors(observations: Any, device: torch.device | None = None) -> Any:
    return observations._make(torch.as_tensor(array, device=device) for array in observations)


def greedy(scores: Callable[[Any], Tensor]) -> Callable[[Any], int]:
    """The policy that takes the action of the highest score, for observations of one slot."""

    def policy(observations: Any) -> int:
        with torch.inference_mode():
            return int(scores(as_tensors(observations)).argmax())

    return policy


def entropy(log_chances: Tensor) -> Tensor:
    return -(log_chances.exp() * log_chances).sum(-1).mean()


def standardised(values: Tensor) -> Tensor:
    return (values - values.mean()) / (values.std(correction=0) + 1e-6)


@contextmanager
def threads(count: int) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
