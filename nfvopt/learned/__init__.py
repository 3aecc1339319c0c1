"""Learned solvers, their environments and their training. They need the `learn` extra."""
