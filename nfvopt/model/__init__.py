"""The problem, its solutions and their independent judge, in plain Python."""
