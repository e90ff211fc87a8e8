"""Something that users call, to be timed at its usual size and at ten times it.

A module `scale_NAME.py` lists its cases in `CASES`, which `run.py NAME` measures.
"""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from netsway.estimators.contract import Estimator

Work = Callable[[], object]


@dataclass(frozen=True)
class Case:
    call: str
    """As the user writes it, such as "`lsm_gp`" or "`fit peer`"."""
    input: str
    """What the size counts and what the data are like, such as "nodes, with hubs"."""
    usual: int
    prepare: Callable[[int, Path], Work]
    """Makes an input of the given size, in an empty folder if it needs files. Only the work is timed."""


def command(folder: Path, *arguments: object) -> Work:
    """`netsway ARGUMENTS`, run in `folder`."""
    line = [Path(sys.executable).with_name("netsway"), *map(str, arguments)]
    return lambda: subprocess.run(line, cwd=folder, check=True, capture_output=True)


def fitting(
    draw: Callable[[int], object], *estimators: Estimator, seed: int = 1
) -> Callable[[int, Path], Work]:
    """Fits each estimator to the data that `draw(size)` makes."""

    def prepare(size: int, _: Path) -> Work:
        data = draw(size)
        return lambda: [estimator.fit(data, np.random.default_rng(seed)) for estimator in estimators]

    return prepare
