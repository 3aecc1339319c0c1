# rl-pareto, ppo and dqn train on the same instances, for as many epochs. dqn does better with a lower toll than theirs.
format: nfvopt-recipe/1
solver: dqn
seed: 0
epochs: 24
instances:
  - family: parallel
    topologies: &networks [
      sndlib/atlanta, sndlib/nobel-germany, sndlib/polska, topozoo/Aarnet, topozoo/Ans, topozoo/BsonetEurope,
      topozoo/Ibm, topozoo/Internetmci, topozoo/Navigata, topozoo/Sprint, random-14, random-17, random-19,
    ]
    requests: 20-50
    count: 120
    parameters: {alpha: 1.2}
  - {family: parallel, topologies: *networks, requests: 20-50, count: 60, parameters: {alpha: 1.2, chain_length: 8, branches: 2-6}}
  - {family: parallel, topologies: *networks, requests: 20-50, count: 40, parameters: {alpha: 1.5}}
  - {family: parallel, topologies: *networks, requests: 20-50, count: 20, parameters: {alpha: 2, branches: 2-6}}
  - {family: parallel, topologies: *networks, requests: 20-50, count: 20, parameters: {alpha: 1.5, branches: 0}}
settings: {toll_weight: 4, dqn_updates: 16}  # as many updates as PPO makes
