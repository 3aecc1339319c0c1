"""The solver interface, the registry, and one module a solver."""
