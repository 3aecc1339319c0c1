"""The policy of Fig. 3, and the feed-forward one that Fig. 5 compares it with."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import torch
from pydantic import Field, with_config
from torch import Tensor, nn

from nfvopt.learned.networks import FORBIDDEN
from nfvopt.learned.pg_cnn.process import FEATURES
from nfvopt.model.errors import UnsupportedError
from nfvopt.model.validation import CONFIG


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Sizes:
    network: Literal["convolutional", "feed-forward"] = "convolutional"
    hidden: Annotated[int, Field(ge=0, le=1024)] = 0  # units of a hidden layer; the paper's convolution has none
    nodes: Annotated[int, Field(ge=1, le=1000)] = 60  # the most that a feed-forward network takes


class NodePolicy(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        # A convolution whose kernel is one row of the feature matrix is a linear layer applied to each node.
        self.nodes = sizes.nodes if sizes.network == "feed-forward" else None
        inputs, outputs = FEATURES * (self.nodes or 1), self.nodes or 1
        hidden = [nn.Linear(inputs, sizes.hidden), nn.ReLU()] if sizes.hidden else []
        self.layers = nn.Sequential(*hidden, nn.Linear(sizes.hidden or inputs, outputs))

    def forward(self, observations: Any) -> Tensor:
        """Each action's score, after the filter. Giving up is left to the process, for when no node passes."""
        features, mask = observations
        count = features.shape[1]
        if self.nodes is None:
            scores = self.layers(features).squeeze(-1)
        elif count <= self.nodes:
            scores = self.layers(nn.functional.pad(features, (0, 0, 0, self.nodes - count)).flatten(1))[:, :count]
        else:
            raise UnsupportedError(
                f"this feed-forward policy takes {self.nodes} nodes, not {count}; train one with nodes={count}"
            )
        return nn.functional.pad(torch.where(mask[:, 1:], scores, FORBIDDEN), (1, 0), value=FORBIDDEN)
