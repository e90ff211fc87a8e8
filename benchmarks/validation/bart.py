"""`friedman`: error and coverage beside dbarts. `mixing`: lsm_bart beside Algorithm 1 as printed.

Run as `PYTHONPATH=benchmarks python benchmarks/validation/bart.py friedman` in the benchmarks' environment.
"""

import math
import sys

import numpy as np
import pandas as pd
from bench_bart import dbarts, friedman
from numba import njit

from netsway.estimators.bart.model import Bart
from netsway.estimators.convergence import ess
from netsway.estimators.latent_space.draws import procrustes
from netsway.estimators.peer import LsmBart, PeerData
from netsway.estimators.peer.tree_chain import TreeChain
from netsway.generators.peer import LatentMixture


def on_friedman(seed: int) -> dict[tuple[str, str], float]:
    """200 rows to learn from and 100 to predict, with 10 predictors."""
    x, y, f = friedman(300, 10, seed)
    rng, bart, draws = np.random.default_rng(seed), Bart(x[:200], y[:200]), []
    bart.sweep(rng, 1000)
    for _ in range(400):
        bart.sweep(rng, 5)
        draws.append(bart.predict(x[200:]))
    scores = {}
    for name, fits in {
        "ours": draws,
        "peer": dbarts(x[:200], y[:200], 1000, 400, 5, seed, x[200:])[2],
    }.items():
        lower, upper = np.quantile(fits, [0.025, 0.975], axis=0)
        scores[name, "rmse"] = np.sqrt(np.mean((np.mean(fits, axis=0) - f[200:]) ** 2))
        scores[name, "coverage"] = np.mean((lower < f[200:]) & (f[200:] < upper))
        scores[name, "length"] = np.mean(upper - lower)
    return scores


@njit(fastmath=True)
def node_fit(tied: np.ndarray, z: np.ndarray, i: int, x: float, y: float, alpha: float, beta: float) -> float:
    fit = 0.0
    for j in range(len(z)):
        odds = alpha - beta * math.sqrt((z[j, 0] - x) ** 2 + (z[j, 1] - y) ** 2)
        if j != i:
            fit += tied[i, j] * odds - (math.log1p(math.exp(odds)) if odds > -12 else 0.0)
    return fit


@njit
def random_walk(tied: np.ndarray, z: np.ndarray, theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """10,000 Metropolis sweeps over α, β and each position, with steps tuned in the first half."""
    n, draws = len(z), np.empty((10_000, *z.shape))
    steps = np.full(n + 2, 0.3)
    for sweep in range(len(draws)):
        for k in range(n + 2):
            if k < n:
                x, y = z[k, 0] + steps[k] * rng.normal(), z[k, 1] + steps[k] * rng.normal()
                gain = (z[k, 0] ** 2 + z[k, 1] ** 2 - x * x - y * y) / 10
                gain += node_fit(tied, z, k, x, y, theta[0], theta[1])
                gain -= node_fit(tied, z, k, z[k, 0], z[k, 1], theta[0], theta[1])
                accepted = gain > -rng.exponential()
                if accepted:
                    z[k, 0], z[k, 1] = x, y
            else:
                new = theta.copy()
                new[k - n] += steps[k] * rng.normal()
                gain = (theta**2 - new**2).sum() / 200
                for i in range(n):
                    gain += node_fit(tied, z, i, z[i, 0], z[i, 1], new[0], new[1]) / 2
                    gain -= node_fit(tied, z, i, z[i, 0], z[i, 1], theta[0], theta[1]) / 2
                accepted = gain > -rng.exponential()
                if accepted:
                    theta = new
            if 2 * sweep < len(draws):
                steps[k] *= math.exp(0.02 * (accepted - 0.35))
        draws[sweep] = z
    return draws


def plain_algorithm(data: PeerData, latent, rng: np.random.Generator) -> np.ndarray:
    """New positions and a recorded curve at every sweep. It is given a draw of ours to start from."""
    theta = np.array([latent.alpha[0, -1, 0], latent.beta[0, -1]])
    z = random_walk(data.network.adjacency.toarray(), latent.positions[0, -1].astype(float), theta, rng)
    chain = TreeChain(
        data, LsmBart(), rng, procrustes(z - z.mean(axis=1, keepdims=True), latent.mean), hold=1
    )
    chain.burn_in(5000)
    return chain.record(5000, 1)[None, :, 0]


def on_mixing(seed: int) -> dict[tuple[str, str], float]:
    rng = np.random.default_rng(seed)
    data = LatentMixture(sigma=0.7).generate(rng).data
    result, scores = LsmBart().fit(data, rng), {}
    for name, curves in {"ours": result.draws, "peer": plain_algorithm(data, result.latent, rng)}.items():
        total = curves[..., -1] - curves[..., 0]
        scores |= {(name, "ess"): float(ess(total)), (name, "mean"): total.mean(), (name, "sd"): total.std()}
    return scores


if __name__ == "__main__":
    check, data_sets = {"friedman": (on_friedman, 20), "mixing": (on_mixing, 4)}[sys.argv[1]]
    rows = pd.DataFrame([pd.Series(check(seed)) for seed in range(1000, 1000 + data_sets)])
    sides = {"netsway": rows["ours"], "reference": rows["peer"], "difference": rows["ours"] - rows["peer"]}
    print(pd.concat({name: side.agg(["mean", "sem"]) for name, side in sides.items()}).round(3))
