import asyncio
from contextlib import AsyncExitStack

import numpy as np
import pytest

from hopsolve.workers.admission import Admission, Busy, Ticket


async def hold(admission, ticket, patience=float("inf")):
    async with admission.turn(ticket, patience):
        await asyncio.Future()


@pytest.mark.parametrize("seed", range(20))
def test_cores_workers_and_memory_are_never_overbooked_and_every_call_gets_its_turn(seed):
    rng = np.random.default_rng(seed)
    cores, workers = int(rng.integers(1, 9)), int(rng.integers(1, 5))
    admission, started = Admission(cores, workers, 100, 999, extra_slot=True), []

    async def call(number):
        most = int(rng.integers(1, cores + 1))
        ticket = Ticket(int(rng.integers(1, most + 1)), most, rng.integers(80), rng.choice([0.01, 60]))
        async with admission.turn(ticket):
            main = [other for other in admission.running if not other.in_extra_slot]
            assert ticket.fewest_cores <= ticket.cores <= ticket.most_cores
            assert sum(other.cores for other in main) <= cores
            assert sum(other.memory for other in main) <= 100
            assert len(admission.running) - 1 <= len(main) <= workers
            assert ticket.short or not ticket.in_extra_slot
            started.extend([number] * (not ticket.short))
            for _ in range(rng.integers(5)):
                await asyncio.sleep(0)

    async def run():
        calls = [asyncio.create_task(call(number)) for number in range(60)]
        await asyncio.sleep(0)
        for dropped in rng.permutation(60)[:15]:
            calls[dropped].cancel()
            await asyncio.sleep(0)
        return await asyncio.gather(*calls, return_exceptions=True)

    assert all(outcome is None or isinstance(outcome, asyncio.CancelledError) for outcome in asyncio.run(run()))
    assert started == sorted(started)
    assert admission.running == admission.waiting == []


def test_waiting_solves_share_the_cores_and_a_short_call_costs_a_long_one_none():
    async def run():
        admission, tickets = Admission(8, 8, 1, 9, extra_slot=True), [Ticket(1, 8, 0, 60) for _ in range(4)]
        async with admission.turn(Ticket(1, 1, 0, 0.01)):
            tasks = [asyncio.create_task(hold(admission, ticket)) for ticket in tickets[:1]]
            await asyncio.sleep(0)
        tasks += [asyncio.create_task(hold(admission, ticket)) for ticket in tickets[1:]]
        await asyncio.sleep(0)
        tasks[0].cancel()
        await asyncio.sleep(0)
        return [ticket.cores for ticket in tickets]

    assert asyncio.run(run()) == [8, 2, 3, 3]


def test_the_expected_wait_counts_those_ahead():
    async def run():
        admission = Admission(2, 2, 1, 9, extra_slot=False)
        async with AsyncExitStack() as running:
            for seconds in (10, 100):
                await running.enter_async_context(admission.turn(Ticket(1, 1, 0, seconds)))
            ahead = asyncio.create_task(hold(admission, Ticket(1, 1, 0, 20), patience=11))
            await asyncio.sleep(0)
            with pytest.raises(Busy) as refused:
                await hold(admission, Ticket(1, 1, 0, 5), patience=25)
            assert not ahead.done()
        return refused.value.retry_after

    assert asyncio.run(run()) == pytest.approx(30, abs=1)


def test_a_free_core_is_no_use_without_a_worker():
    async def run():
        admission = Admission(8, 1, 1, 9, extra_slot=False)
        async with admission.turn(Ticket(1, 1, 0, 50)):
            await hold(admission, Ticket(1, 1, 0, 5), patience=25)

    with pytest.raises(Busy, match="the wait is about 50 s"):
        asyncio.run(run())
