"""Starts and stops the server."""

import asyncio
import ipaddress
import logging
import signal

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from hopsolve.machine import available_cores
from hopsolve.service.servicer import Servicer
from hopsolve.workers.local import LocalPool
from hopsolve_api import wire
from hopsolve_api.errors import InputError
from hopsolve_api.v1.service_pb2_grpc import add_SolverServiceServicer_to_server

SERVICE_NAME = "hopsolve.v1.SolverService"
DRAIN_SECONDS = 15

log = logging.getLogger("hopsolve")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _listen(server: grpc.aio.Server, address: str, insecure: bool) -> str:
    """Return the address in effect, which differs for port 0."""
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise InputError(f"address is {address!r}; expected HOST:PORT")
    if not insecure and not _is_loopback(host):
        raise InputError(f"{address} is not loopback, and calls are not encrypted or authenticated; see --insecure")
    try:
        return f"{host}:{server.add_insecure_port(address)}"
    except RuntimeError:
        raise InputError(f"cannot listen on {address}; is it in use?") from None


async def serve(address: str, *, insecure: bool = False) -> None:
    """Serve until SIGINT or SIGTERM, then let running calls finish."""
    # With port reuse, a second server would silently take half of the calls.
    server = grpc.aio.server(options=[*wire.CHANNEL_OPTIONS, ("grpc.so_reuseport", 0)])
    address = _listen(server, address, insecure)
    pool, checks = LocalPool(available_cores()), health.aio.HealthServicer()
    add_SolverServiceServicer_to_server(Servicer(pool), server)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection((SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME), server)

    async def report(status: int) -> None:
        for name in ("", SERVICE_NAME):
            await checks.set(name, status)

    async def run() -> None:
        await pool.start()
        await report(health_pb2.HealthCheckResponse.SERVING)
        log.info("Serving on %s", address)
        await asyncio.Future()

    await report(health_pb2.HealthCheckResponse.NOT_SERVING)
    await server.start()
    running = asyncio.create_task(run())
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, running.cancel)
    try:
        await running
    except asyncio.CancelledError:
        log.info("Stopping")
    finally:
        await checks.enter_graceful_shutdown()
        await server.stop(DRAIN_SECONDS)
        pool.close()
