"""Trace questions at work: making cases, replaying them with and without mistakes, diagnosing."""
