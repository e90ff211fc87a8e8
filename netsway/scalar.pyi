from netsway.estimators.scalar import *  # noqa: F403
from netsway.generators.scalar import Normal as Normal
