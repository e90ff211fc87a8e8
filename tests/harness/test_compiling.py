import os
import shutil
import subprocess
import sys
from pathlib import Path

import netsway
from netsway.harness.execution.compiling import NOTICE

SCRIPT = """
import sys
import numpy as np
from netsway.harness.execution.compiling import announce_compilation

announce_compilation()
assert "numba" not in sys.modules
from netsway.generators.modifiers import VaccineTrial

VaccineTrial(n=64).generate(np.random.default_rng(0))
"""


def test_kernels_compile_once_and_say_so_where_the_package_cannot_be_written_to(tmp_path):
    package = tmp_path / "site" / "netsway"
    shutil.copytree(Path(netsway.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in the place of each cache folder stops even root from writing there.
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    environment = os.environ | {"PYTHONPATH": str(package.parent), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    environment.pop("NUMBA_CACHE_DIR", None)
    first, second = (
        subprocess.run(
            [sys.executable, "-P", "-c", SCRIPT], env=environment, check=True, capture_output=True, text=True
        ).stderr
        for _ in range(2)
    )
    assert (first.count(NOTICE), second.count(NOTICE)) == (1, 0)
    assert list((tmp_path / "cache").rglob("*.nbc"))
