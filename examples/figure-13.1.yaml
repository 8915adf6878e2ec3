# REINFORCE on the short corridor, at three step sizes.
name: Figure 13.1
environment:
  kind: short_corridor
approximator:
  kind: aggregation
  groups: 1 # all three states look alike
  initial_weights: [1.4722194895832201, -1.4722194895832201] # Pr(right) = 0.05
algorithm:
  kind: reinforce
  alpha: 2^-13
episodes: 1000
runs: 100
snapshots: [5, 10, 20, 35, 50, 75, 100, 150, 200, 300, 400, 600, 800] # for --chart landscape
sweep:
  algorithm.alpha: [2^-12, 2^-13, 2^-14]
