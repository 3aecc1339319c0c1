# The paper trains on random graphs of 60 nodes; these have 10 to 60, so that sparse networks are met too.
format: nfvopt-recipe/1
solver: pg-cnn
seed: 0
epochs: 20
instances:
  - family: sharing
    topologies: [random-10, random-15, random-20, random-25, random-30, random-40, random-50, random-60]
    requests: 20-200
    count: 200
settings: {learning_rate: 0.2}
