"""Each caller's rate of requests to this process."""

import math
import time

from fastapi import HTTPException

from tilewalk_api.callers import Caller
from tilewalk_core.limits import Limits


class Rates:
    """A minute's allowance may be spent at once, and comes back evenly. For the event loop only."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._restored_at: dict[tuple[str, str], float] = {}
        """When each owner's allowance under each limit will be whole again."""

    def charge(self, caller: Caller, method: str) -> None:
        self._spend(caller.owner, "requests_per_minute")
        if caller.role == "student" and method == "POST":
            self._spend(caller.owner, "student_posts_per_minute")

    def _spend(self, owner: str, limit: str) -> None:
        now = time.monotonic()
        owed = max(0.0, self._restored_at.get((owner, limit), now) - now)
        owed += 60 / getattr(self._limits, limit)
        if owed > 60:
            seconds = math.ceil(owed - 60)
            detail = f"{self._limits.stated(limit)}; try again in {seconds} s"
            raise HTTPException(429, detail, {"Retry-After": str(seconds)})
        self._restored_at[owner, limit] = now + owed
