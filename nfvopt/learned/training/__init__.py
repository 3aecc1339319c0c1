"""Training from a recipe, with checkpoints and curves. Each algorithm stands beside its solver."""
