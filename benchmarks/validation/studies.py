"""Wall times of whole `netsway run` commands, with Ray's start, the report and MLflow.

`workers`: each task's main study on one worker and on two. `paper`: the peer paper's three simulations.
`quick`: every study's quick preset. A second argument names a new folder in which to keep the studies.
"""

import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

# Replications for two to five minutes on one worker. The defaults of all but the cascade study are larger.
MAIN_STUDIES = {"peer/homophily": 6, "modifiers/size": 35, "cascade/consistency": 100, "topology/noise": 30}
PAPER = {"peer/homophily": "lsm_bart", "peer/confounding": "lsm_bart", "peer/networks": "lsm_semibart"}


def seconds(folder: Path, study: str, *arguments: object) -> float:
    folder.mkdir(parents=True, exist_ok=True)
    command = [Path(sys.executable).with_name("netsway"), "run", f"study={study}", *map(str, arguments)]
    start = time.perf_counter()
    subprocess.run([*command, "--out", study], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def workers(folder: Path) -> None:
    for study, replications in MAIN_STUDIES.items():
        # Compiles the kernels, and makes the MLflow store that both runs use.
        seconds(folder / "warm", study, "preset=quick", "replications=1")
        store = f"sqlite:///{folder}/warm/mlflow.db"
        options = f"replications={replications}", "--tracking-uri", store, "--workers"
        one, two = (seconds(folder / str(count), study, *options, count) for count in (1, 2))
        print(f"| `{study}` | {replications} | {one:.0f} s | {two:.0f} s | {one / two:.2f}× |", flush=True)


def paper(folder: Path) -> None:
    for study, estimator in PAPER.items():
        taken = seconds(folder, study, f"estimators=[{estimator},naive,oracle]", "replications=10")
        print(f"{study}: {taken:.0f} s", flush=True)


def quick(folder: Path) -> None:
    for path in sorted(Path(str(files("netsway.conf"))).glob("study/*/*.yaml")):
        study = f"{path.parent.name}/{path.stem}"
        print(f"{study}: {seconds(folder, study, 'preset=quick'):.0f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check = {"workers": workers, "paper": paper, "quick": quick}[sys.argv[1]]
        check(Path(sys.argv[2] if sys.argv[2:] else scratch).resolve())
