"""Putting parts together and running them."""
