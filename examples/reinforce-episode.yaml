# For `tilewalk trace`: one episode of REINFORCE, to check a calculation by hand against.
environment: {kind: short_corridor}
approximator: {kind: aggregation, groups: 1}
algorithm: {kind: reinforce, alpha: 0.1}
episodes:
  - states: [0, 1, 2]
    actions: [right, left, right]
    rewards: [-1, -1, -1]
