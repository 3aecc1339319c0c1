import numpy as np
import pytest

import nfvopt
from nfvopt import Group, Instance, Link, Network, Node, Parallel, Request, Vnf
from nfvopt.instances.generators import generate
from tests.support.tiny import tiny_instance

gymnasium = pytest.importorskip("gymnasium")
from gymnasium.utils.env_checker import check_env  # noqa: E402

import nfvopt.learned.environments  # noqa: E402

SHARING, PARALLEL = "nfvopt/Sharing-v0", "nfvopt/Parallel-v0"


def instances(name, seeds):
    if name == SHARING:
        return [tiny_instance(seed, objective=("cost", "profit")[seed % 2], groups=False, requests=8) for seed in seeds]
    return [tiny_instance(seed, objective="latency", groups=seed % 4 > 0, requests=8) for seed in seeds]


def random_actions(masks, random):
    """Allowed actions, but giving up only where nothing else is."""
    scores = np.where(masks, random.random(masks.shape) + 1, 0)
    scores[..., 0] = 0.5
    return scores.argmax(-1)


def play(env, random):
    env.reset()
    rewards, ended = [], False
    while not ended:
        observation, reward, ended, _, _ = env.step(random_actions(env.action_masks(), random))
        assert observation in env.observation_space
        rewards.append(reward)
    return rewards


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [SHARING, PARALLEL])
def test_passes_gymnasiums_checker(name):
    family = "sharing" if name == SHARING else "parallel"
    env = gymnasium.make(name, instances=[generate(family, "random-12", 5), generate(family, "abilene", 5)])
    check_env(env.unwrapped)


@pytest.mark.parametrize("name", [SHARING, PARALLEL])
def test_masks_never_admit_an_invalid_action(name):
    random, served = np.random.default_rng(0), 0
    crowded = {"cpu": "9000-20000", "bandwidth": "60-150"} if name == SHARING else {"cpu": "2-5", "bandwidth": 30_000}
    family = "sharing" if name == SHARING else "parallel"
    loose = {} if name == SHARING else {"alpha": 6}
    for instance in [
        *instances(name, range(120)),
        *(generate(family, "nsfnet", 30, s, **crowded, **loose) for s in range(5)),
    ]:
        env = gymnasium.make(name, instances=instance).unwrapped
        for _ in range(2):
            play(env, random)
            evaluation = nfvopt.evaluate(instance, env.solution())
            assert evaluation.valid, (instance.name, evaluation.violations)
            served += evaluation.metrics.served
    assert served > 500


@pytest.mark.parametrize("name", [SHARING, PARALLEL])
def test_a_batch_steps_like_single_episodes(name):
    instance = generate("sharing" if name == SHARING else "parallel", "nsfnet", 6, arrival_rate=3)
    batch = gymnasium.make_vec(name, 3, instances=instance)
    singles = [gymnasium.make(name, instances=instance).unwrapped for _ in range(3)]
    batch.reset(seed=0)
    over, episodes, random = [False] * 3, 0, np.random.default_rng(0)
    for env in singles:
        env.reset()
    for _ in range(150):
        actions = random_actions(batch.action_masks(), random)
        observations, rewards, ended, _, _ = batch.step(actions)
        for slot, env in enumerate(singles):
            observation, reward, over[slot], *_ = (env.reset()[0], 0, False) if over[slot] else env.step(actions[slot])
            assert (reward, over[slot]) == (rewards[slot], ended[slot])
            assert all(np.array_equal(observation[key], observations[key][slot]) for key in observation)
        episodes += ended.sum()
    assert episodes >= 3


def line(**more):
    nodes = Node("a", 10, processing_cost=0.5), Node("b", 10, processing_cost=1), Node("c")
    return Instance(network=Network(nodes, [Link("a", "b", 1, 100, 0.25), Link("b", "c", 3, 50, 0.25)]), **more)


def test_sharing_features_and_reward_by_hand():
    instance = line(vnfs=[Vnf("f", 4, 20, deploy_cost=2)], requests=[Request("r", "a", "c", 10, ["f"], 5)])
    env = gymnasium.make(SHARING, instances=instance).unwrapped
    observation, _ = env.reset()
    assert observation["mask"].tolist() == [1, 1, 1, 0]
    # 8 of 10 CPU stay free; the narrowest link keeps 40 of the widest's 100; a hop may take 2.5 ms.
    expected = [[0.8, 0.5, 1, 0, 0, 1, 0.4, 0], [0.8, 1, 1, 1, 1, 1, 0.4, 0], [0] * 8]
    assert observation["features"] == pytest.approx(np.array(expected))
    # The paper's revenue is 10 × (0.22 + 2 × 0.12); deploying, processing and two links cost 2 + 5 + 5.
    assert env.step(1)[1:3] == (pytest.approx(4.6 / 12), True)


@pytest.mark.parametrize("action", [0, 3, 99, -1])
def test_a_forbidden_action_rejects_the_request(action):
    instance = line(vnfs=[Vnf("f", 4, 20)], requests=[Request("r", "a", "c", 10, ["f"])])
    env = gymnasium.make(SHARING, instances=instance).unwrapped
    env.reset()
    assert env.step(action)[1:3] == (0, True)
    assert env.solution().placements == ()


def test_parallel_reward_is_delay_and_skew_over_the_least_delay():
    instance = line(
        objective="latency",
        vnfs=[Vnf("f", 1, 20, delay=1), Vnf("g", 1, 20, delay=3)],
        requests=[Request("r", "a", "c", 10, [Group(["f", "g"], 2)])],
        parallel=Parallel(copy_delay=1, merge_delay=2, skew_weight=0.5),
    )
    # Wherever they run, the branches take 4 + 1 and 4 + 3 ms: a delay of 7 + 3, and a skew of 2.
    rewards = play(gymnasium.make(PARALLEL, instances=instance).unwrapped, np.random.default_rng(0))
    assert rewards == [0, pytest.approx(1 - (10 + 0.5 * 2) / 10)]


def test_refuses_the_other_papers_instances():
    with pytest.raises(nfvopt.UnsupportedError, match="does not handle the cost objective"):
        gymnasium.make(PARALLEL, instances=nfvopt.load("abilene-20"))
