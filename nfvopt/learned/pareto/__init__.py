"""`rl-pareto` and its ablations `ppo` and `dqn`: Algorithms 1 and 3 of the paper on parallel chains."""
