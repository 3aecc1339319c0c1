"""Evolution strategies: try random changes of the weights on whole instances, and move towards the better ones."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from pydantic import with_config
from torch import nn

from nfvopt.engine.compiled import Floats
from nfvopt.learned.foresight.network import OBJECTIVES, WEIGHTS, first_weights
from nfvopt.learned.foresight.trial import Trial
from nfvopt.learned.training.learner import Figures, Learner, Workshop
from nfvopt.learned.training.recipe import AtLeastOne
from nfvopt.model.instance import Amount, Positive
from nfvopt.model.validation import CONFIG


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Settings:
    instances_per_epoch: AtLeastOne = 64
    pairs: AtLeastOne = 4  # changes tried on each instance, each in both directions
    noise: Positive = 0.1
    learning_rate: Positive = 0.03
    weight_decay: Amount = 0.01
    served_weight: Amount = 8.0  # 1% more requests served is worth this many percent of the cost


class Evolution(Learner):
    settings_type = Settings

    def __init__(self, settings: Settings, workshop: Workshop) -> None:
        super().__init__()
        self.settings, self.workshop, self.sizes = settings, workshop, {}
        weights = first_weights(np.random.default_rng(torch.initial_seed()))
        self.network = nn.ParameterDict({name: torch.tensor(weights, dtype=torch.float32) for name in OBJECTIVES})
        self.optimizer = torch.optim.AdamW(self.network.parameters(), weight_decay=settings.weight_decay)
        self._trial = cache(lambda position: Trial(workshop.instances[position]))

    def epoch(self, random: np.random.Generator, progress: float) -> Figures:
        settings, parameters = self.settings, dict(self.network.named_parameters())
        trials = [self._trial(position) for position in self.workshop.draw(settings.instances_per_epoch, random)]
        trials.sort(key=lambda trial: -len(trial.problem.requests) * len(trial.problem.arcs))  # long ones first
        changes = random.standard_normal((len(trials), settings.pairs, WEIGHTS))
        centres = np.array([parameters[trial.objective].detach().cpu().numpy() for trial in trials])
        candidates = centres[:, None] + settings.noise * np.concatenate([changes, -changes], axis=1)
        with ThreadPoolExecutor(self.workshop.workers) as threads:
            rewards, acceptances = np.stack(list(threads.map(self._judge, trials, candidates)), axis=1)

        # Both directions met the same instance, so its luck cancels. The clip keeps one instance from deciding a step.
        gains = np.clip(rewards[:, : settings.pairs] - rewards[:, settings.pairs :], -1, 1)
        gradients = (gains[..., None] * changes).mean(axis=1) / (2 * settings.noise * len(trials))
        for objective, parameter in parameters.items():
            own = gradients[[trial.objective == objective for trial in trials]]
            parameter.grad = torch.tensor(-own.sum(axis=0)).to(parameter) if len(own) else None
        self.anneal(settings.learning_rate, progress)
        self.optimizer.step()
        steps = 2 * settings.pairs * sum(len(trial.problem.requests) for trial in trials)
        return {"steps": steps, "reward": float(rewards.mean()), "acceptance": float(acceptances.mean())}

    def _judge(self, trial: Trial, candidates: Floats) -> Floats:
        """The reward and the acceptance of each candidate."""
        served, cost, revenue = np.array(trial.scores(candidates)).T
        requests = trial.problem.requests
        if trial.problem.profit:
            reward = 2 * (revenue - cost) / (requests["revenue"].sum() or 1)
        else:
            mean_cost = np.maximum(cost / len(requests), 1e-9)
            reward = self.settings.served_weight * np.log((served + 1) / (len(requests) + 1)) - np.log(mean_cost)
        return np.array([reward, served / len(requests)])
