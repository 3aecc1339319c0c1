"""The cheapest plan of one sequential chain: a best-first search over (functions done, node)."""
