"""Ruin and recreate over a batch, with annealing."""
