"""The estimators of effect modifiers, their features and their generator."""

from pathlib import Path

import numpy as np
import pandas as pd
from case import Case, Work, command, fitting
from scipy.special import expit

from netsway import Network
from netsway.generators import graphs
from netsway.generators.modifiers import VaccineTrial
from netsway.modifiers import CausalForest, ConstantEffect, DoublyRobust, Iota, ModifierData, network_features

SEED = 5309
VILLAGE = 50


def survey(network: Network, covariates: int = 3, groups: np.ndarray | None = None) -> ModifierData:
    """Skewed covariates, with a confounded treatment and a curved effect."""
    rng, n = np.random.default_rng(SEED), len(network)
    x = rng.gamma(4, size=(n, covariates)) / 2 - 2
    treatment = rng.random(n) < expit(x[:, 0] / 2)
    outcome = np.sin(x[:, 0]) + x[:, 1] + treatment * np.abs(x[:, 2]) + rng.normal(size=n)
    return ModifierData(network, treatment, outcome, pd.DataFrame(x).add_prefix("x"), groups)


def sparse(n: int) -> ModifierData:
    return survey(graphs.small_world(n, 4, 0.2, np.random.default_rng(SEED)))


def hubs(n: int) -> ModifierData:
    return survey(graphs.clustered(n, 4, 0.3, np.random.default_rng(SEED)))


def dense(n: int) -> ModifierData:
    return survey(graphs.small_world(n, 50, 0.001, np.random.default_rng(SEED)))


def villages(count: int) -> ModifierData:
    rng, n = np.random.default_rng(SEED), count * VILLAGE
    source = np.arange(n).repeat(3)
    target = source // VILLAGE * VILLAGE + (source + rng.integers(1, VILLAGE, len(source))) % VILLAGE
    return survey(Network.from_indices(n, source, target), groups=np.arange(n) // VILLAGE)


def wide(covariates: int) -> ModifierData:
    return survey(graphs.small_world(3_000, 4, 0.2, np.random.default_rng(SEED)), covariates)


def features(n: int, _: Path) -> Work:
    data = hubs(n)
    return lambda: network_features(data.network, data.covariates)


def generate(n: int, _: Path) -> Work:
    return lambda: VaccineTrial(n, confounding="nonlinear").generate(np.random.default_rng(SEED))


def fit_command(n: int, folder: Path) -> Work:
    data = hubs(n)
    source, target = data.network.ties
    pd.DataFrame({"source": source, "target": target}).to_csv(folder / "edges.csv", index=False)
    data.covariates.assign(t=data.treatment, y=data.outcome).to_csv(folder / "nodes.csv", index_label="id")
    options = "--network edges.csv --nodes nodes.csv --id id --treatment t --outcome y --covariates x0,x1,x2"
    return command(folder, "fit", "modifiers", *options.split(), "--out", "fit")


CASES = [
    Case("`doubly_robust`", "people, with hubs", 5_000, fitting(hubs, DoublyRobust(), seed=SEED)),
    Case("`doubly_robust`", "people of 100 ties each", 1_000, fitting(dense, DoublyRobust(), seed=SEED)),
    Case("`doubly_robust`", f"villages of {VILLAGE}", 50, fitting(villages, DoublyRobust(), seed=SEED)),
    Case("`doubly_robust`", "covariates, 3,000 people", 10, fitting(wide, DoublyRobust(), seed=SEED)),
    Case(
        "`doubly_robust`, mining induced patterns of 4",
        "people, with hubs",
        2_000,
        fitting(hubs, DoublyRobust(pattern_size=4, induced=True, mined=3), seed=SEED),
    ),
    Case("`iota`", "people, sparse", 2_000, fitting(sparse, Iota(), seed=SEED)),
    Case("`causal_forest`", "people, sparse", 1_000, fitting(sparse, CausalForest(), seed=SEED)),
    Case("`constant_effect`", "people, with hubs", 5_000, fitting(hubs, ConstantEffect(), seed=SEED)),
    Case("`network_features`", "people, with hubs", 20_000, features),
    Case("`vaccine_trial`", "people", 10_000, generate),
    Case("`fit modifiers`", "people, with hubs", 5_000, fit_command),
]
