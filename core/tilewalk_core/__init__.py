"""Specs, environments, approximators, algorithms and exact answers. No HTTP, SQL or queue."""
