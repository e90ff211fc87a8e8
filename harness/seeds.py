"""Ids and seeds that follow from content alone: never from order, batch size, worker or node."""

import hashlib
import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from netsway.harness.component import Identity


def digest(*content: object) -> str:
    return hashlib.blake2b(json.dumps(content, sort_keys=True).encode(), digest_size=16).hexdigest()


def scenario_id(generator: "Identity") -> str:
    # The letter keeps spreadsheets from reading an id such as 12e345 as a number.
    return "s" + digest(generator.name, generator.settings)[:12]


def derive_seed(root: int, *path: str | int) -> int:
    return int.from_bytes(hashlib.blake2b(repr((root, *path)).encode(), digest_size=16).digest())
