"""The sharing paper's Fig. 5: how soon the convolutional and the feed-forward policy learn, on 50 nodes.

An epoch is 400 requests on one network, which a feed-forward policy needs. Each gets the best of five learning rates.
"""

import tempfile

import numpy as np

from benchmarks.learned import heading, mean, row
from nfvopt.instances.generators import generate
from nfvopt.learned.training.recipe import Recipe
from nfvopt.learned.training.session import train

EPOCHS, SEEDS = (1, 2, 5, 10, 20), range(5)
RATES = 0.012, 0.05, 0.2, 0.8, 3.2


def rewards(network, rate, seed):
    settings = {"network": network, "nodes": 50, "instances_per_epoch": 1, "batch": 256, "learning_rate": rate}
    recipe = Recipe(solver="pg-cnn", seed=seed, epochs=EPOCHS[-1], settings=settings)
    with tempfile.TemporaryDirectory() as folder:
        curves = train(recipe, folder, instances=[generate("sharing", "random-50", 400, seed)], workers=1)
    return [epoch["reward"] for epoch in curves]


def main():
    heading("policy", "learning rate", *(f"reward in epoch {epoch}" for epoch in EPOCHS), text=1)
    for network in "convolutional", "feed-forward":
        rate = max(RATES, key=lambda rate: np.mean(rewards(network, rate, len(SEEDS))))
        curves = np.array([rewards(network, rate, seed) for seed in SEEDS])
        row(network, rate, *(mean(curves[:, epoch - 1], 2) for epoch in EPOCHS))


if __name__ == "__main__":
    main()
