"""Plain reference code and fixtures that several test modules use."""
