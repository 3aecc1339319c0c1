"""The compiled core: the instance as arrays, the resource ledger, routes and searches."""
