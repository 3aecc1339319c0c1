"""The best plan of one request with groups, or under `latency`: branch and bound, depth first.

A plan's value is its price under a tariff, plus under `latency` its delay and weighted skew. Bounds take the ledger
as it stands and ignore what the request itself takes; the search counts that, so its branches may compete.
"""
