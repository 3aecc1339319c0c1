"""What `milp` and `cpsat` share: the model as arrays, the solvers that take those, and the search that drives them."""
