"""Branch and price over whole placements. solvers/colgen.md states the model."""
