"""Building the plan of a sequential chain hop by hop: `begin`, `advance` for each function, then `finish`."""
