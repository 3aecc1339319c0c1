"""Placing a request as a series of choices, for many instances at once."""
