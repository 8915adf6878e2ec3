import asyncio
import threading

import pytest
from fastapi import HTTPException

from tilewalk_api.solving import MOST_WAITING_HEAVY, Solving


def test_heavy_work_queues_up_to_a_bound_and_light_work_passes_it():
    async def scenario():
        solving, release = Solving(), threading.Event()
        held = [
            asyncio.create_task(solving.reply(lambda: release.wait(60), heavy=True))
            for _ in range(1 + MOST_WAITING_HEAVY)
        ]
        try:
            assert (await solving.reply(lambda: "light", heavy=False)).body == b'"light"'
            assert not any(task.done() for task in held)
            with pytest.raises(HTTPException) as refusal:
                await solving.reply(lambda: "one too many", heavy=True)
            assert refusal.value.status_code == 503
        finally:
            release.set()
        assert {reply.body for reply in await asyncio.gather(*held)} == {b"true"}

    asyncio.run(scenario())
