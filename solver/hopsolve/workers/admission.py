"""Decides when each call may start, and on how many cores."""

import asyncio
import heapq
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from time import monotonic

SHORT_SECONDS = 0.5  # a call that is expected to end within this may take the extra slot


class Busy(Exception):
    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = min(max(retry_after, 0.1), 60)


@dataclass(eq=False)
class Ticket:
    """One call's needs, and then what it was granted."""

    fewest_cores: int
    most_cores: int
    memory: float
    seconds: float  # expected
    refusable: bool = True  # jobs are not: they have a queue of their own, and leave the extra slot to calls
    cores: int = 0
    in_extra_slot: bool = False
    ends: float = math.inf  # expected
    granted: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def short(self) -> bool:
        return self.seconds <= SHORT_SECONDS


class Admission:
    """Calls start in order of arrival, once a worker, their cores and their memory are free.

    One short call at a time may pass the others, in a slot beyond those.
    """

    def __init__(self, cores: int, workers: int, memory: float, most_waiting: float, extra_slot: bool) -> None:
        self.cores, self.workers = cores, workers
        self._memory, self._most_waiting, self._has_extra_slot = memory, most_waiting, extra_slot
        self.waiting: list[Ticket] = []
        self.running: list[Ticket] = []

    def resize(self, workers: int) -> None:
        """For a cluster, where each call takes one worker whatever its cores."""
        self.cores = self.workers = workers
        self._dispatch()

    @asynccontextmanager
    async def turn(self, ticket: Ticket, patience: float = math.inf) -> AsyncIterator[None]:
        """Raise `Busy` if the queue is full, or if the call cannot start within `patience` seconds."""
        self.waiting.append(ticket)
        try:
            self._dispatch()
            if not ticket.granted.is_set():
                await self._wait(ticket, patience)
            yield
        finally:
            (self.running if ticket.granted.is_set() else self.waiting).remove(ticket)
            self._dispatch()

    def next_ending(self) -> float:
        """Seconds until a running call is expected to end."""
        return min((ticket.ends - monotonic() for ticket in self.running), default=1)

    async def _wait(self, ticket: Ticket, patience: float) -> None:
        alike = sum(other.refusable and other.short == ticket.short for other in self.waiting)
        if ticket.refusable and alike > self._most_waiting:
            raise Busy(f"the queue is full, with {alike - 1} calls waiting", self.next_ending())
        if patience < math.inf and (wait := self._expected_wait(ticket)) > patience:
            raise Busy(f"the call could not start before its deadline; the wait is about {wait:.2g} s", wait)
        try:
            async with asyncio.timeout(patience if patience < math.inf else None):
                await ticket.granted.wait()
        except TimeoutError:
            raise Busy("no worker became free before the call's deadline", self.next_ending()) from None

    def _dispatch(self) -> None:
        while self.waiting and (cores := self._cores_for(self.waiting[0])):
            self._grant(self.waiting[0], cores)
        if self._has_extra_slot and not any(ticket.in_extra_slot for ticket in self.running):
            for ticket in filter(self._may_pass, self.waiting):
                ticket.in_extra_slot = True
                return self._grant(ticket, ticket.fewest_cores)

    def _may_pass(self, ticket: Ticket) -> bool:
        return self._has_extra_slot and ticket.short and ticket.refusable

    def _cores_for(self, ticket: Ticket) -> int:
        """Its share among those that wait, or 0 if that is not free yet. Short calls soon give their cores back."""
        running = [other for other in self.running if not other.in_extra_slot]
        if len(running) >= self.workers or (
            running and sum(other.memory for other in running) + ticket.memory > self._memory
        ):
            return 0
        held = sum(other.cores for other in running if ticket.short or not other.short)
        rivals = min(self.workers, sum(ticket.short or not other.short for other in self.waiting[: self.workers]))
        share = min(max((self.cores - held) // rivals, ticket.fewest_cores), ticket.most_cores, self.cores)
        return share if share + sum(other.cores for other in running) <= self.cores else 0

    def _grant(self, ticket: Ticket, cores: int) -> None:
        self.waiting.remove(ticket)
        self.running.append(ticket)
        ticket.cores, ticket.ends = cores, monotonic() + ticket.seconds
        ticket.granted.set()

    def _expected_wait(self, ticket: Ticket) -> float:
        """Play the queue through, hopefully: each call takes its fewest cores, or the extra slot if that is sooner."""
        now = monotonic()
        extra_free = max([now, *(other.ends for other in self.running if other.in_extra_slot)])
        running = [other for other in self.running if not other.in_extra_slot]
        cores_free = _free_times([other.ends for other in running for _ in range(other.cores)], self.cores, now)
        workers_free = _free_times([other.ends for other in running], self.workers, now)
        start = last_start = now
        for other in self.waiting[: self.waiting.index(ticket) + 1]:
            taken = heapq.nsmallest(other.fewest_cores, cores_free)
            start = max(last_start, taken[-1], workers_free[0])
            if self._may_pass(other) and extra_free < start:
                start, extra_free = extra_free, extra_free + other.seconds
                continue
            last_start = start
            for heap in [workers_free] + [cores_free] * len(taken):
                heapq.heapreplace(heap, start + other.seconds)
        return start - now


def _free_times(ends: list[float], count: int, now: float) -> list[float]:
    """A heap of when each of `count` cores or workers is free."""
    return sorted([max(end, now) for end in ends] + [now] * (count - len(ends))) or [math.inf]
