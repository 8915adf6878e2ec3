"""Exact answers are worked out in threads of their own, so that no other request waits for them."""

from collections.abc import Callable
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, HTTPException, Request

from tilewalk_api.replies import Json

MOST_WAITING_HEAVY, MOST_WAITING_LIGHT = 16, 1024


class Solving:
    """One heavy request at a time bounds memory; light ones have slots that it cannot take."""

    def __init__(self) -> None:
        self._heavy, self._light = CapacityLimiter(1), CapacityLimiter(4)

    async def reply(self, work: Callable[[], Any], heavy: bool) -> Json:
        slots = self._heavy if heavy else self._light
        if slots.statistics().tasks_waiting >= (
            MOST_WAITING_HEAVY if heavy else MOST_WAITING_LIGHT
        ):
            raise HTTPException(503, "too many analyses are waiting", {"Retry-After": "5"})
        return await to_thread.run_sync(lambda: Json(work()), limiter=slots)


async def _solving(request: Request) -> Solving:
    if not hasattr(state := request.app.state, "solving"):
        state.solving = Solving()
    solving: Solving = state.solving
    return solving


SolvingDep = Annotated[Solving, Depends(_solving)]
