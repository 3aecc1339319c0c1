"""Algorithm 3: PPO on fresh steps and Double DQN on replayed ones, or either alone."""

from copy import deepcopy
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import with_config
from torch import Tensor

from nfvopt.instances.parameters import Share
from nfvopt.learned.networks import FORBIDDEN, as_tensors, entropy, standardised
from nfvopt.learned.pareto.network import ParetoNetwork, Sizes
from nfvopt.learned.pareto.process import PARALLEL
from nfvopt.learned.pareto.replay import Replay
from nfvopt.learned.stepping.episodes import Episodes
from nfvopt.learned.training.learner import Figures, Learner, Tally, Workshop
from nfvopt.learned.training.recipe import AtLeastOne
from nfvopt.learned.training.rollouts import Steps, rollouts, select
from nfvopt.model.instance import Amount, Positive
from nfvopt.model.validation import CONFIG
from nfvopt.solvers.sipa import Sipa


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Settings(Sizes):
    instances_per_epoch: AtLeastOne = 64
    batch: AtLeastOne = 2048  # steps between rounds of updates
    minibatch: AtLeastOne = 256
    learning_rate: Positive = 0.003
    gradient_clip: Positive = 1.0
    toll_weight: Amount = 0.0  # a penalty, which the paper lacks, for taking from nodes and links that are nearly full
    ppo_passes: AtLeastOne = 2  # over each batch
    ppo_clip: Positive = 0.2
    value_weight: Amount = 0.5
    entropy_weight: Amount = 0.01
    dqn_updates: AtLeastOne = 4  # after each batch
    replay: AtLeastOne = 20_000  # steps
    priority_exponent: Amount = 0.6
    correction_exponent: Amount = 0.4  # rises to 1
    target_rate: Share = 0.5  # the share of the way that the target network moves after each batch
    exploration: Share = 0.05  # of random actions when Q acts, to which it falls over the first fifth of the run


class Hybrid(Learner):
    settings_type = Settings
    uses_ppo: ClassVar[bool] = True
    uses_dqn: ClassVar[bool] = True

    network: ParetoNetwork

    def __init__(self, settings: Settings, workshop: Workshop) -> None:
        super().__init__()
        self.settings, self.workshop = settings, workshop
        self.sizes = {field.name: asdict(settings)[field.name] for field in fields(Sizes)}
        self.network = ParetoNetwork(settings)
        self.optimizer = torch.optim.Adam(self.network.parameters(), foreach=True)
        if self.uses_dqn:
            self.target = deepcopy(self.network).requires_grad_(False)
            self.replay = Replay(settings.replay, as_tensors(PARALLEL.new_observations(1, workshop.instances)))

    def epoch(self, random: np.random.Generator, progress: float) -> Figures:
        settings, workshop, falls_back = self.settings, self.workshop, self.uses_ppo and self.uses_dqn
        losses = ("policy_loss", "value_loss", "entropy") * self.uses_ppo + ("td_error",) * self.uses_dqn
        tally = Tally("reward", *losses)
        self.anneal(settings.learning_rate, progress)
        episodes = Episodes(
            PARALLEL,
            settings.instances_per_epoch,
            workshop.instances,
            Sipa().place if falls_back else None,
            settings.toll_weight,
        )
        for slot, position in enumerate(workshop.draw(settings.instances_per_epoch, random)):
            episodes.start(slot, workshop.instances[position])

        exploration = max(1 - 5 * progress, 0) / 2 * (1 - settings.exploration) + settings.exploration
        policy = self._actor if self.uses_ppo else lambda observations: self._explorer(observations, exploration)
        for steps in rollouts(episodes, policy, settings.batch, random, workshop.device):
            tally.add(reward=steps.rewards[steps.last].mean())
            if self.uses_ppo:
                self._ppo(steps, random, tally)
            if self.uses_dqn:
                self._dqn(steps, random, progress, tally)
        counts = episodes.counts
        figures = {"steps": counts["steps"], **tally.means(), "acceptance": counts["served"] / counts["requests"]}
        return figures | ({"fallback_share": counts["fallbacks"] / counts["requests"]} if falls_back else {})

    def _actor(self, observations: Any) -> Any:
        return self.network(observations).log_softmax(-1).cpu().numpy()

    def _explorer(self, observations: Any, exploration: float) -> Any:
        q = self.network.q_values(observations)
        allowed, best = q > FORBIDDEN / 2, torch.nn.functional.one_hot(q.argmax(1), q.shape[1])
        return (exploration * allowed / allowed.sum(1, keepdim=True) + (1 - exploration) * best).log().cpu().numpy()

    def _ppo(self, steps: Steps, random: np.random.Generator, tally: Tally) -> None:
        settings, count = self.settings, len(steps.actions)
        for _ in range(settings.ppo_passes):
            order = torch.as_tensor(random.permutation(count), device=self.workshop.device)
            for rows in order.tensor_split(max(count // settings.minibatch, 1)):
                scores, values = self.network.scores_and_value(select(steps.observations, rows))
                log_chances, surprises = scores.log_softmax(-1), steps.rewards[rows] - values
                ratios = (_taken(log_chances, steps.actions[rows]) - steps.log_chances[rows]).exp()
                advantages = standardised(surprises.detach())
                clipped = ratios.clamp(1 - settings.ppo_clip, 1 + settings.ppo_clip)
                policy_loss = -torch.minimum(ratios * advantages, clipped * advantages).mean()
                value_loss, spread = surprises.square().mean(), entropy(log_chances)
                loss = policy_loss + settings.value_weight * value_loss - settings.entropy_weight * spread
                self.descend(loss, settings.gradient_clip)
                tally.add(policy_loss=policy_loss, value_loss=value_loss, entropy=spread)

    def _dqn(self, steps: Steps, random: np.random.Generator, progress: float, tally: Tally) -> None:
        settings = self.settings
        with torch.no_grad():
            q = self.network.q_values(steps.observations)
            following = _taken(self.target.q_values(steps.observations), q.argmax(1)).roll(-1)
            self.replay.add(steps, torch.where(steps.last, steps.rewards, following) - _taken(q, steps.actions))
        correction = settings.correction_exponent + progress * (1 - settings.correction_exponent)
        for _ in range(settings.dqn_updates):
            sample = self.replay.sample(settings.minibatch, settings.priority_exponent, correction, random)
            with torch.no_grad():
                best = self.network.q_values(sample.next_observations).argmax(1)
                following = _taken(self.target.q_values(sample.next_observations), best)
            q = _taken(self.network.q_values(sample.observations), sample.actions)
            errors = torch.where(sample.last, sample.rewards, following) - q
            self.descend((sample.weights * errors.square()).mean(), settings.gradient_clip)
            self.replay.prioritise(sample.rows, errors)
            tally.add(td_error=errors.abs().mean())
        for slow, fast in zip(self.target.parameters(), self.network.parameters(), strict=True):
            slow.lerp_(fast.detach(), settings.target_rate)


class PurePpo(Hybrid):
    uses_dqn = False


class PureDqn(Hybrid):
    uses_ppo = False


def _taken(by_action: Tensor, actions: Tensor) -> Tensor:
    return by_action.gather(1, actions[:, None]).squeeze(1)
