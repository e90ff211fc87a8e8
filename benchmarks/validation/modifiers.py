"""`doubly_robust` on data unlike the vaccine trial.

    python benchmarks/validation/modifiers.py ihdp        ATE error beside econml's doubly robust learners
    python benchmarks/validation/modifiers.py karnataka   planted modifiers on a real village graph
    python benchmarks/validation/modifiers.py stress      false alarms on awkward synthetic data
    python benchmarks/validation/modifiers.py overlap     the ATE's coverage where one arm is rare

The first two read the folder that NETSWAY_DATA names. A second argument sets the number of runs.
"""

import itertools
import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from netsway import Network
from netsway.estimators.modifiers import DoublyRobust, ModifierData
from netsway.generators import graphs

SEED = 4021
PLANTED_SLOPES = (0, 0.1, 0.2)
"""Of the effect on savings, per standard deviation of the neighbours' mean age."""


def mean_and_error(values: object) -> str:
    series = pd.Series(values, dtype=float)
    return f"{series.mean():.3f} ({series.sem():.3f})"


def ihdp(runs: int = 1) -> None:
    from econml.dr import DRLearner, LinearDRLearner

    warnings.simplefilter("ignore")
    errors = []
    for file in range(1, 11):
        table = pd.read_csv(Path(os.environ["NETSWAY_DATA"]) / f"ihdp/ihdp_npci_{file}.csv")
        x, truth = table.filter(regex=r"^x\d"), (table.mu1 - table.mu0).mean()
        data = ModifierData.of(None, table, outcome="y_factual", covariates=list(x))
        for seed in range(SEED, SEED + runs):
            found = {"netsway": DoublyRobust().fit(data, np.random.default_rng(seed)).effects.estimate[0]}
            for learner in (DRLearner, LinearDRLearner):
                model = learner(random_state=seed).fit(table.y_factual, table.treatment, X=x, inference=None)
                found[learner.__name__] = model.ate(x)
            errors.append({"file": file} | {name: abs(value - truth) for name, value in found.items()})
    by_file = pd.DataFrame(errors).groupby("file").mean()
    print(by_file.round(3))
    for name, column in by_file.items():
        print(f"{name}: {mean_and_error(column)}; less netsway's {mean_and_error(column - by_file.netsway)}")


def karnataka(runs: int = 20) -> None:
    """Real ties, covariates and treatment. The outcome is real savings, shuffled among similar people."""
    folder = Path(os.environ["NETSWAY_DATA"]) / "karnataka"
    edges = pd.read_csv(folder / "edges.csv.gz").rename(columns={"pid_a": "source", "pid_b": "target"})
    people = pd.read_csv(
        folder / "individual_characteristics.csv.gz",
        na_values=["Do not know", "Refuse to say"],
        low_memory=False,
    )
    people = people[people.village.isin(edges.village) & ~people.pid.duplicated(keep=False)]
    covariates = ["resp_gend", "age", "caste", "villagenative"]
    real = ModifierData.of(
        edges, people, "shgparticipate", "savings", id="pid", covariates=covariates, group="village"
    )
    women = real.covariates.resp_gend.to_numpy() == 2
    strata = pd.Series(real.outcome).groupby([real.groups, women])
    age = real.covariates.age.to_numpy(float)
    with np.errstate(invalid="ignore"):
        older = real.network.adjacency @ np.nan_to_num(age) / (real.network.adjacency @ ~np.isnan(age))
    older, name = np.nan_to_num((older - np.nanmean(older)) / np.nanstd(older)), "neighbor_mean:age"
    for slope in PLANTED_SLOPES:
        outcomes = []
        for run in range(runs):
            rng = np.random.default_rng([SEED, run])
            untreated = strata.transform(lambda values, rng=rng: rng.permutation(values)).to_numpy()
            outcome = untreated + real.treatment * (0.2 + slope * older)
            flagged = DoublyRobust().fit(replace(real, outcome=outcome), rng).flagged
            outcomes.append((bool(flagged), name in flagged, flagged[:1] == [name]))
        anything, found, first = map(mean_and_error, zip(*outcomes, strict=True))
        print(f"Slope {slope}: anything flagged {anything}, {name} flagged {found}, ranked first {first}")


def with_hub(n: int, rng: np.random.Generator) -> Network:
    source, target = graphs.erdos_renyi(n, 6 / n, rng).ties
    followers = np.flatnonzero(rng.random(n) < 0.7)
    return Network.from_indices(n, np.append(source, 0 * followers), np.append(target, followers))


def awkward(network: Network, binary: bool, rng: np.random.Generator) -> tuple[ModifierData, str | None]:
    """Skewed, discrete and incomplete covariates, with bent confounding. Also names the modifier, if any."""
    n = len(network)
    x = pd.DataFrame(
        {"a": rng.normal(size=n), "b": rng.uniform(-2, 2, n), "wealth": rng.lognormal(0, 1.2, n)}
    )
    x["children"] = rng.poisson(0.7, n)
    x["job"] = rng.choice(list("pqrst"), n, p=[0.5, 0.3, 0.15, 0.035, 0.015])
    x["spare"] = np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n))
    near = network.adjacency @ x.a / np.diff(network.adjacency.indptr).clip(1)
    bent = (
        x.a * (x.b > 0) + np.cos(2 * x.b) + np.log(x.wealth) / 2 + np.abs(near) + (x.job == "q")
    ).to_numpy()
    treatment = rng.random(n) < expit(0.6 * bent - 1)
    if binary:
        outcome = rng.random(n) < 0.7 * expit(bent - 2) + 0.2 * treatment
    else:
        noise = np.exp(x.b.to_numpy() / 3) * rng.exponential(size=n)
        outcome = 2 * bent + treatment * (1 + 4 * near) + noise
    return ModifierData(network, treatment, outcome, x), None if binary else "neighbor_mean:a"


def stress(runs: int = 100) -> None:
    cases: dict[str, tuple[Callable[[np.random.Generator], Network], bool]] = {
        "no network, binary outcome": (lambda rng: graphs.erdos_renyi(1024, 0, rng), True),
        "no network, 200 units": (lambda rng: graphs.erdos_renyi(200, 0, rng), False),
        "sparse, with isolates": (lambda rng: graphs.erdos_renyi(1024, 2.5 / 1024, rng), False),
        "one hub tied to 70%": (lambda rng: with_hub(1024, rng), False),
    }
    for label, (draw, binary) in cases.items():
        outcomes = []
        for run in range(runs):
            rng = np.random.default_rng([SEED, run])
            data, modifier = awkward(draw(rng), binary, rng)
            flagged = DoublyRobust().fit(data, rng).flagged
            outcomes.append((any(name != modifier for name in flagged), modifier in flagged))
        alarms, power = map(mean_and_error, zip(*outcomes, strict=True))
        print(
            f"{label}: any false alarm {alarms}" + (f", power {power}" if data.network.tie_count else ""),
            flush=True,
        )


def overlap(runs: int = 200) -> None:
    """The ATE is 1. The outcome bends, or else the effect does, where few people are untreated."""
    n = 600
    for bent, steepness in itertools.product(("outcome", "effect"), (1.5, 2.5)):
        outcomes = []
        for run in range(runs):
            rng = np.random.default_rng([SEED, run])
            x = pd.DataFrame({"a": rng.normal(size=n), "wealth": rng.lognormal(size=n)})
            treatment = rng.random(n) < expit(steepness * x.a)
            bend = (np.exp(x.a) - np.exp(0.5)) * (treatment if bent == "effect" else 1)
            outcome = bend + np.log(x.wealth) + treatment + rng.normal(size=n)
            data = ModifierData(graphs.small_world(n, 2, 0.3, rng), treatment, outcome, x)
            result = DoublyRobust().fit(data, rng)
            ate, warned = result.effects.iloc[0], any("Overlap is poor" in note for note in result.cautions)
            outcomes.append((ate.lower < 1 < ate.upper, ate.estimate - 1, warned))
        coverage, bias, warned = map(mean_and_error, zip(*outcomes, strict=True))
        print(f"Bent {bent}, steepness {steepness}: coverage {coverage}, bias {bias}, warned {warned}")


if __name__ == "__main__":
    checks = {"ihdp": ihdp, "karnataka": karnataka, "stress": stress, "overlap": overlap}
    checks[sys.argv[1]](*map(int, sys.argv[2:]))
