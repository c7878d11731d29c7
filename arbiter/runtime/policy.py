"""What an operator decides about how a replica runs its matches."""

from dataclasses import dataclass, field

from arbiter.runtime.limits import Limits


@dataclass(frozen=True)
class Policy:
    limits: Limits = field(default_factory=Limits)
    # A match with no running clock is aborted after this long with no input.
    idle_seconds: float = 24 * 3600
    # Matches are deleted this long after they end. None keeps them.
    retention_seconds: float | None = None
    # How often to renew the lease, and to look for what a lost notification would have said.
    poll_seconds: float = 1.0
    # Anyone may list matches, ratings and tournaments, see who is connected, and run simulations.
    public: bool = False
    # New matches have no spectators, unless their creator allows them.
    private_matches: bool = False
    # Players go by the names that an operator gave them, and choose none.
    fixed_names: bool = False
