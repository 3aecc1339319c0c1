"""Algorithm 1: a graph transformer with a meta token, under a partition head and a pointer head."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import torch
from pydantic import Field, with_config
from torch import Tensor, nn

from nfvopt.learned.networks import FORBIDDEN
from nfvopt.learned.pareto.options import OPTION_FEATURES
from nfvopt.learned.pareto.process import ARC_FEATURES, META_FEATURES, NODE_FEATURES, PRESENT
from nfvopt.learned.pareto.seat import FIRST_PATH
from nfvopt.model.errors import InputError
from nfvopt.model.validation import CONFIG


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Sizes:
    width: Annotated[int, Field(ge=1, le=1024)] = 32
    layers: Annotated[int, Field(ge=1, le=16)] = 2
    heads: Annotated[int, Field(ge=1)] = 2  # of attention

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise InputError(f"a width of {self.width} cannot be split among {self.heads} heads; choose a multiple")


class Encoding(NamedTuple):
    nodes: Tensor
    context: Tensor


class Encoder(nn.Module):
    """A node attends to itself, to its neighbours with a bias from the link, and to the meta token, which sees all."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.heads = sizes.heads
        self.node, self.meta = nn.Linear(NODE_FEATURES, sizes.width), nn.Linear(META_FEATURES, sizes.width)
        self.biases = nn.ModuleList(nn.Linear(ARC_FEATURES, sizes.heads) for _ in range(sizes.layers))
        self.projections = nn.ModuleList(nn.Linear(sizes.width, 3 * sizes.width) for _ in range(sizes.layers))
        self.norms = nn.ModuleList(nn.LayerNorm(sizes.width) for _ in range(sizes.layers))

    def forward(self, observations: Any) -> Encoding:
        present, (tails, heads) = observations.nodes[..., PRESENT], observations.ends.unbind(-1)
        (batch, count), meta = present.shape, self.meta(observations.meta)
        tokens = torch.cat([self.node(observations.nodes), meta[:, None]], dim=1)
        unlinked = present.new_full((batch, 1, count + 1, count + 1), FORBIDDEN)
        unlinked[:, 0, count, :count], unlinked[..., count] = (1 - present) * FORBIDDEN, 0
        unlinked.diagonal(dim1=2, dim2=3).zero_()
        unlinked = unlinked.flatten(2).expand(-1, self.heads, -1)
        # Padding arcs lead from node 0 to itself, where they must leave the bias at 0.
        cells, real = (tails * (count + 1) + heads)[:, None].expand(-1, self.heads, -1), (tails != heads)[:, None]
        for bias, projection, norm in zip(self.biases, self.projections, self.norms, strict=True):
            links = unlinked.scatter(2, cells, bias(observations.arcs).transpose(1, 2) * real)
            queries, keys, values = projection(tokens).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
            affinity = queries @ keys.transpose(2, 3) * keys.shape[-1] ** -0.5 + links.unflatten(2, (count + 1, -1))
            tokens = norm(tokens + (affinity.softmax(-1) @ values).transpose(1, 2).flatten(2))
        nodes = tokens[:, :count]
        pooled = (present[:, None] @ nodes).squeeze(1) / present.sum(1, keepdim=True)
        return Encoding(nodes, torch.cat([pooled, meta], dim=1))


class Heads(nn.Module):
    """Scores the allowed actions, and the state. The partition head reads the context and a branch's features;
    the pointer head also the node's embedding, both in its dot product and beside the path's features."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.context, self.option = nn.Linear(2 * width, 2 * width), nn.Linear(OPTION_FEATURES, width)
        self.node = nn.Linear(width, width, bias=False)
        self.scores = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2))
        self.value = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, observations: Any, encoding: Encoding) -> Tensor:
        mask, (batch, count, width) = observations.mask, encoding.nodes.shape
        rows, actions = mask[:, 1:].nonzero(as_tuple=True)
        actions = actions + 1  # giving up is left to the process, for when nothing else is allowed
        points, ranks = actions >= FIRST_PATH, (mask.shape[1] - FIRST_PATH) // count
        targets = rows * count + (actions - FIRST_PATH).clamp(min=0) // ranks
        nodes = encoding.nodes.flatten(0, 1).index_select(0, targets) * points[:, None]
        context, query = self.context(encoding.context).index_select(0, rows).chunk(2, dim=1)
        partition, pointer = self.scores(
            self.option(observations.options[rows, actions]) + self.node(nodes) + context
        ).T
        scores = torch.where(points, pointer + (nodes * query).sum(1) / width, partition)
        return scores.new_full((batch, mask.shape[1]), FORBIDDEN).index_put((rows, actions), scores)


class ParetoNetwork(nn.Module):
    """The actor and the Q-function are two sets of heads on one encoder."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.encoder, self.actor, self.critic = Encoder(sizes), Heads(sizes.width), Heads(sizes.width)

    def forward(self, observations: Any) -> Tensor:
        """The actor's score of each action."""
        return self.actor.forward(observations, self.encoder(observations))

    def scores_and_value(self, observations: Any) -> tuple[Tensor, Tensor]:
        encoding = self.encoder(observations)
        return self.actor(observations, encoding), self.actor.value(encoding.context).squeeze(1)

    def q_values(self, observations: Any) -> Tensor:
        encoding = self.encoder(observations)
        advantages = self.critic(observations, encoding)
        q: Tensor = self.critic.value(encoding.context) + advantages - advantages.amax(1, keepdim=True)
        return q
