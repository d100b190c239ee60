"""A server of version 0.1 drops a shop's rules. Here, today's server stands in for it by giving that version."""

import asyncio
from dataclasses import replace

import pytest

from hopsolve_api import AsyncClient, JobShop, ServerError, calls, old_servers
from hopsolve_api.version import __version__

PLAIN = JobShop([[[0, 3]]])
RULED = PLAIN.replace(due_dates=[9], downtime=[[0, 0, 5]])
QUICK = {"steps": 1, "threads": 1, "baseline": False}
REFUSAL = "ignores this shop's due_dates, downtime; upgrade the server"


@pytest.fixture
def outdated(monkeypatch):
    monkeypatch.setattr(old_servers, "_OLD_VERSIONS", __version__)


def test_only_the_released_version_is_refused():
    old_servers.require_support("0.10.0", ["downtime"])
    with pytest.raises(ServerError, match="upgrade the server"):
        old_servers.require_support("0.1.0", ["downtime"])


@pytest.mark.usefixtures("outdated")
def test_no_call_sends_it_a_shop_with_rules(client):
    job_count = len(client.jobs().jobs)
    for call in (client.solve, client.submit, client.encode, lambda shop: next(client.stream(shop))):
        with pytest.raises(ServerError, match=REFUSAL):
            call(RULED)
    with pytest.raises(ServerError, match=REFUSAL):
        client.check(RULED, [[0]])
    assert len(client.jobs().jobs) == job_count
    assert client.check(PLAIN, [[0]]).valid


@pytest.mark.usefixtures("outdated")
def test_nor_does_the_asyncio_client(server):
    async def try_calls():
        async with AsyncClient(server.address) as client:
            with pytest.raises(ServerError, match=REFUSAL):
                await client.submit(RULED)
            with pytest.raises(ServerError, match=REFUSAL):
                await anext(client.stream(RULED))

    asyncio.run(try_calls())


def test_its_result_is_not_handed_over(client):
    job_id = client.submit(RULED, **QUICK)
    job = client.job(job_id, wait=True)
    result = replace(job.result, run=replace(job.result.run, version="0.1.0"))
    response = {"result": result, "job": replace(job, result=result)}
    for call in (calls.solve(RULED, {}), calls.stream(RULED, {}), calls.result(job_id), calls.watch(job_id)):
        with pytest.raises(ServerError, match=REFUSAL):
            call.convert(response)
