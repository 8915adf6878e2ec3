"""Experiments: their specs, sweeps, shards and results."""
