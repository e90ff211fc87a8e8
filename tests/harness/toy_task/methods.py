"""Which way is a coin bent?"""

import netsway


def bent_coin(rng, flips: int = 1):
    favours_heads = bool(rng.integers(2))
    return netsway.Sample(rng.random(flips) < (0.8 if favours_heads else 0.2), favours_heads)


def majority(data, rng):
    return data.mean() > 0.5


def always_heads(data, rng):
    return True
