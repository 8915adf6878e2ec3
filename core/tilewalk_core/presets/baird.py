"""The features, starting weights and policies of Baird's counterexample (Figure 11.1)."""

BAIRD_APPROXIMATOR = {
    "kind": "table",
    "features": [
        [2, 0, 0, 0, 0, 0, 0, 1],
        [0, 2, 0, 0, 0, 0, 0, 1],
        [0, 0, 2, 0, 0, 0, 0, 1],
        [0, 0, 0, 2, 0, 0, 0, 1],
        [0, 0, 0, 0, 2, 0, 0, 1],
        [0, 0, 0, 0, 0, 2, 0, 1],
        [0, 0, 0, 0, 0, 0, 1, 2],
    ],
    "initial_weights": [1, 1, 1, 1, 1, 1, 10, 1],
}
BAIRD_BEHAVIOUR = {"kind": "table", "probabilities": [[6 / 7, 1 / 7]]}
BAIRD_TARGET = {"kind": "table", "probabilities": [[0, 1]]}
