"""The paper's training: policy gradients, gathered over a batch of requests and applied together."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
import torch
from pydantic import with_config

from nfvopt.learned.networks import entropy, standardised
from nfvopt.learned.pg_cnn.network import NodePolicy, Sizes
from nfvopt.learned.pg_cnn.process import SHARING
from nfvopt.learned.stepping.episodes import Episodes
from nfvopt.learned.training.learner import Figures, Learner, Tally, Workshop
from nfvopt.learned.training.recipe import AtLeastOne
from nfvopt.learned.training.rollouts import rollouts
from nfvopt.model.instance import Amount, Positive
from nfvopt.model.validation import CONFIG


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Settings(Sizes):
    instances_per_epoch: AtLeastOne = 64
    batch: AtLeastOne = 1024  # steps between updates
    learning_rate: Positive = 0.05
    entropy_weight: Amount = 0.0


class Reinforce(Learner):
    settings_type = Settings

    def __init__(self, settings: Settings, workshop: Workshop) -> None:
        super().__init__()
        self.settings, self.workshop = settings, workshop
        self.sizes = {field.name: asdict(settings)[field.name] for field in fields(Sizes)}
        self.network = NodePolicy(settings)
        self.optimizer = torch.optim.Adam(self.network.parameters())

    def epoch(self, random: np.random.Generator, progress: float) -> Figures:
        settings, workshop, tally = self.settings, self.workshop, Tally("reward", "policy_loss", "entropy")
        self.anneal(settings.learning_rate, progress)
        instances = [workshop.instances[position] for position in workshop.draw(settings.instances_per_epoch, random)]
        episodes = Episodes(SHARING, len(instances), instances)
        for slot, instance in enumerate(instances):
            episodes.start(slot, instance)

        for steps in rollouts(episodes, self._policy, settings.batch, random, workshop.device):
            log_chances = self.network(steps.observations).log_softmax(-1)
            taken = log_chances.gather(1, steps.actions[:, None]).squeeze(1)
            loss, spread = -(standardised(steps.rewards) * taken).mean(), entropy(log_chances)
            self.descend(loss - settings.entropy_weight * spread)
            tally.add(reward=steps.rewards[steps.last].mean(), policy_loss=loss, entropy=spread)
        counts = episodes.counts
        return {"steps": counts["steps"], **tally.means(), "acceptance": counts["served"] / counts["requests"]}

    def _policy(self, observations: Any) -> Any:
        return self.network(observations).log_softmax(-1).cpu().numpy()
