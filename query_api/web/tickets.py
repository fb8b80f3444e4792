"""One-time stand-ins for a launch from a PACS, so that no address holds the patient's id."""

import secrets
import threading
from collections import OrderedDict
from dataclasses import dataclass
from time import monotonic

LIFETIME_SECONDS = 600
MOST_WAITING = 5_000


@dataclass(frozen=True)
class Launch:
    patient: str | None
    mrn: str | None
    query: list[str]
    before: str | None


class Tickets:
    def __init__(self) -> None:
        self._waiting = OrderedDict[str, tuple[float, Launch]]()
        self._lock = threading.Lock()

    def issue(self, launch: Launch) -> str:
        ticket = secrets.token_urlsafe(24)
        with self._lock:
            self._waiting[ticket] = (monotonic() + LIFETIME_SECONDS, launch)
            if len(self._waiting) > MOST_WAITING:
                self._waiting.popitem(last=False)
        return ticket

    def redeem(self, ticket: str) -> Launch | None:
        with self._lock:
            expiry, launch = self._waiting.pop(ticket, (0.0, None))
        return launch if monotonic() < expiry else None
