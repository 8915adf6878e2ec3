"""Run, trace and grade reinforcement-learning experiments."""
