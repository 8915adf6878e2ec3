"""Questions, each with the bugs that a solution to it is given."""

WALK, CORRIDOR, CAR = ({"kind": x} for x in ("random_walk", "short_corridor", "mountain_car"))
GROUPS = {"kind": "aggregation", "groups": 10}
ONE_GROUP = {"kind": "aggregation", "groups": 1}
TILES = {"kind": "tiles", "tilings": 50, "tiles": 5}
CAR_TILES = {"kind": "tiles", "tilings": 4, "tiles": 3}
CRITIC = {"approximator": {"kind": "aggregation", "groups": 3}, "alpha": 0.1}
OFF_POLICY = {"behaviour": {"kind": "uniform"}}
TARGET = {"policy": {"kind": "table", "probabilities": [[0.3, 0.7]]}}

ANY = "no_update flipped_sign step_size_scaled missing_discount missing_discount/0.5"
RETURNS = (
    "skipped_last_update first_visit whole_return return_off_by_one first_rewards "
    "normalised_returns discounted_from_start return_carried_over backward_updates summed_updates"
)
ENDINGS = "terminal_bootstrap truncation_as_termination"
SOFTMAX = "missing_expected_feature gradient_over_probability softmax_overflow missing_gamma_t"

# id: environment, approximator, algorithm, bugs
TRACES = {
    "aggregation": (
        WALK,
        GROUPS,
        {"kind": "gradient_mc", "alpha": 2e-5},
        f"{ANY} {RETURNS} group_off_by_one",
    ),
    "td0": (
        WALK,
        GROUPS,
        {"kind": "td", "alpha": 0.1},
        f"{ANY} {ENDINGS} terminal_bootstrap/neighbour full_gradient group_off_by_one "
        "skipped_last_update next_state_updated first_visit",
    ),
    "tiles": (
        WALK,
        TILES,
        {"kind": "td", "alpha": "0.1/50"},
        "step_size_scaled/tilings averaged_tiles error_recomputed group_off_by_one full_gradient",
    ),
    "reinforce": (
        CORRIDOR,
        ONE_GROUP,
        {"kind": "reinforce", "alpha": "2^-13"},
        f"{ANY} {RETURNS} {SOFTMAX} missing_gamma_t/late",
    ),
    "baseline": (
        CORRIDOR,
        ONE_GROUP,
        {"kind": "reinforce", "alpha": "2^-9", "baseline": CRITIC},
        "baseline_updated_first baseline_fits_advantage discounted_baseline step_size_scaled",
    ),
    "n_step": (
        WALK,
        GROUPS,
        {"kind": "td", "alpha": 0.4, "n": 4},
        f"{ENDINGS} wrong_bootstrap_power n_off_by_one n_off_by_one/fewer "
        "skipped_last_update/short",
    ),
    "mc_control": (CAR, CAR_TILES, {"kind": "mc_control", "alpha": 0.05}, "no_action_in_features"),
    "sarsa": (
        CAR,
        CAR_TILES,
        {"kind": "sarsa", "alpha": "0.5/4"},
        f"{ENDINGS} max_for_sarsa expected_for_sarsa no_action_in_features wrong_tile_offsets "
        "step_size_scaled/tilings",
    ),
    "q_learning": (
        CAR,
        CAR_TILES,
        {"kind": "q_learning", "alpha": 0.1},
        f"{ENDINGS} sarsa_for_max expected_for_max full_gradient",
    ),
    "expected_sarsa": (
        CAR,
        CAR_TILES,
        {"kind": "expected_sarsa", "alpha": 0.1},
        "max_for_expected sarsa_for_expected ties_not_shared epsilon_not_spread",
    ),
    "actor_critic": (
        CORRIDOR,
        ONE_GROUP,
        {"kind": "actor_critic", "alpha": 0.01, "lambda": 0.5, "critic": CRITIC},
        f"{ENDINGS} {SOFTMAX} return_carried_over lambda_ignored full_gradient next_state_updated "
        "baseline_updated_first discounted_baseline",
    ),
    "td_lambda": (
        WALK,
        GROUPS,
        {"kind": "td_lambda", "alpha": 0.2, "lambda": 0.8},
        "full_gradient next_state_updated error_recomputed",
    ),
    "true_online": (
        WALK,
        GROUPS,
        {"kind": "td_lambda", "alpha": 0.2, "lambda": 0.8, "trace": "true_online"},
        f"{ENDINGS} return_carried_over dutch_trace_only wrong_trace",
    ),
    "sarsa_lambda": (
        CAR,
        CAR_TILES,
        {
            "kind": "sarsa_lambda",
            "alpha": 0.1,
            "lambda": 0.9,
            "trace": "replacing",
            "clear_traces": True,
        },
        "return_carried_over trace_decay_without_gamma other_traces_not_cleared lambda_ignored "
        "no_action_in_features",
    ),
    "lambda_return": (
        WALK,
        GROUPS,
        {"kind": "lambda_return", "alpha": 0.2, "lambda": 0.7},
        ENDINGS,
    ),
    "differential": (
        CAR,
        CAR_TILES,
        {"kind": "differential_sarsa", "alpha": 0.1, "n": 2},
        "average_reward_not_subtracted average_from_rewards",
    ),
    "lstd": (WALK, GROUPS, {"kind": "lstd"}, f"{ENDINGS} missing_discount/0.5"),
    "off_policy": (
        WALK,
        {"kind": "tiles", "tilings": 2, "tiles": 5},
        {"kind": "td", "alpha": 0.1, "n": 2} | OFF_POLICY,
        "missing_importance_ratio inverted_importance_ratio wrong_bootstrap_power full_gradient "
        "next_state_updated error_recomputed first_visit skipped_last_update",
    ),
    "tdc": (
        WALK,
        GROUPS,
        {"kind": "tdc", "alpha": 0.05} | OFF_POLICY,
        "missing_gradient_correction missing_importance_ratio",
    ),
}
LECTURE = ("aggregation", "td0", "tiles", "reinforce")

TILE_CODER = {"id": "coder", "kind": "features", "environment": CAR, "approximator": CAR_TILES}
TILE_CODER_BUGS = ("unscaled_input", "wrong_tile_offsets", "tilings_not_offset")


def trace_question(name, **more):
    environment, approximator, algorithm, _ = TRACES[name]
    parts = {"environment": environment, "approximator": approximator, "algorithm": algorithm}
    return {
        "id": name,
        "kind": "trace",
        **parts,
        **(TARGET if "behaviour" in algorithm else {}),
        **more,
    }


def bugs_of(name):
    return TRACES[name][-1].split()
