"""Exact answers for finite environments."""
