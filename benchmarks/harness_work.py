"""The replication that `bench_harness.py` times, apart so that a worker need not import the driver."""

import numpy as np

import netsway


def draw(rng: np.random.Generator) -> netsway.Sample:
    return netsway.Sample(rng.normal(size=100), 0.0)


def estimate(data: np.ndarray, rng: np.random.Generator, passes: int = 1) -> netsway.Estimate:
    for _ in range(passes):
        np.sort(np.sin(data))
    return netsway.Estimate(data.mean())


def bare_batch(start: int, count: int, passes: int) -> list[float]:
    generators = map(np.random.default_rng, range(start, start + count))
    return [estimate(draw(rng).data, rng, passes).estimate for rng in generators]
