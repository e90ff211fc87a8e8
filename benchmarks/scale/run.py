"""Prints the time and memory of the named modules' cases, or all, as a Markdown table.

`run.py peer` measures a module, and `run.py peer:lsm_gp` those of its cases that mention `lsm_gp`.
"""

import importlib
import os
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

# Thread pools read these once, at import.
for variable in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"
os.environ["NETSWAY_THREADS"] = "1"

FACTOR = 10


def usage() -> tuple[float, float]:
    """CPU seconds so far, and the peak megabytes of the largest process, children included."""
    both = resource.getrusage(resource.RUSAGE_SELF), resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(u.ru_utime + u.ru_stime for u in both), max(u.ru_maxrss for u in both) / 1024


def measure(module: str, index: int) -> list[tuple[float, float]]:
    case, found = importlib.import_module(module).CASES[index], []
    # The first run pays for imports and compilation, and is left out.
    for size in (case.usual, case.usual, FACTOR * case.usual):
        with tempfile.TemporaryDirectory() as folder:
            work = case.prepare(size, Path(folder))
            before, _ = usage()
            work()
            after, peak = usage()
        found.append((after - before, peak))
    return found[1:]


def main(names: list[str]) -> None:
    every = sorted(path.stem.removeprefix("scale_") for path in Path(__file__).parent.glob("scale_*.py"))
    print("| Call | Usual input | Seconds | At ten times | MB | At ten times |\n|---|---|---|---|---|---|")
    for name, _, wanted in (name.partition(":") for name in names or every):
        for index, case in enumerate(importlib.import_module(f"scale_{name}").CASES):
            if wanted not in f"{case.call} {case.input}":
                continue
            # A process per case, since a peak of memory cannot be reset.
            with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
                (seconds, peak), (larger, larger_peak) = pool.submit(measure, f"scale_{name}", index).result()
            print(
                f"| {case.call} | {case.usual:,} {case.input} | {seconds:.2g} | {float(f'{larger:.2g}'):g} "
                f"| {peak:,.0f} | {larger_peak:,.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
