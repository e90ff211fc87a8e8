"""A configured generator, estimator or metric. Every worker imports this, so it imports little."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from netsway.harness.seeds import digest


@dataclass(frozen=True)
class Identity:
    """What decides whether a stored fit of a generator or an estimator is still current."""

    name: str
    version: int = 1
    settings: dict[str, Any] = field(default_factory=dict)
    """Only those that differ from the defaults, in canonical form."""
    source: str = ""
    """A digest of the code, for a user's own."""


@dataclass(frozen=True)
class Component:
    identity: Identity
    call: Callable[..., Any]
    oracle: bool
    users_code: bool

    @cached_property
    def seed_key(self) -> str:
        # Without the source, so that editing a comment leaves a user's numbers as they were.
        return digest(self.identity.name, self.identity.version, self.identity.settings)
