import asyncio
import gc
import weakref

import pytest

from lavsite.server import garbage


class Request:
    pass


@pytest.fixture
def _collector_restored():
    thresholds = gc.get_threshold()
    gc.disable()
    yield
    gc.unfreeze()
    gc.set_threshold(*thresholds)
    gc.enable()


@pytest.mark.usefixtures("_collector_restored")
async def test_a_cycle_that_holds_a_request_is_freed_without_further_traffic():
    requested, freed = asyncio.Event(), asyncio.Event()
    collecting = asyncio.create_task(garbage.collect_garbage(requested))
    await asyncio.sleep(0)

    request = Request()
    request.error = request
    weakref.finalize(request, freed.set)
    del request
    requested.set()

    assert await asyncio.wait_for(freed.wait(), 30)
    collecting.cancel()
