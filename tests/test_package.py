import tomllib
from collections import defaultdict
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[1]


def test_each_lower_bound_is_the_oldest_release_that_the_tests_run_on():
    pinned = defaultdict(list)
    for line in (ROOT / "constraints.txt").read_text().splitlines():
        if not line.startswith("#"):
            pin = Requirement(line)
            pinned[pin.name] += [Version(spec.version).release[:2] for spec in pin.specifier]
    for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        required = Requirement(line)
        [lowest] = [spec.version for spec in required.specifier if spec.operator == ">="]
        assert Version(lowest).release[:2] == min(pinned[required.name]), line
