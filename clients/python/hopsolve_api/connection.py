"""Where a client connects, and with which credentials."""

import os
import re
import ssl
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import grpc

from hopsolve_api import wire
from hopsolve_api.addresses import DEFAULT_ADDRESS, is_loopback
from hopsolve_api.calls import Call
from hopsolve_api.errors import InputError

File = str | PathLike[str] | None

TOKEN = re.compile(r"[!-~]+")  # what a header can carry

_TLS_SCHEME = "tls://"
_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.keepalive_time_ms", 60_000),  # a long call is silent, and a dead server must be noticed
]


class Connection:
    _grpc: ClassVar[Any]  # the module that makes its channel: `grpc` or `grpc.aio`

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        token: str | None = None,
        ca_file: File = None,
        cert_file: File = None,
        key_file: File = None,
        insecure: bool = False,
    ) -> None:
        """Calls use TLS if the address starts with `tls://`, or if any of the files is given.

        `ca_file` holds the authorities to trust instead of the public ones, and the other two the client's own
        certificate and key. What is not given is read from `HOPSOLVE_TOKEN`, `HOPSOLVE_CA_FILE`,
        `HOPSOLVE_CERT_FILE` and `HOPSOLVE_KEY_FILE`. `insecure` allows a token to cross a network without TLS.
        """
        self.address = address
        token = (token or os.getenv("HOPSOLVE_TOKEN", "")).strip()
        files = [
            given or os.getenv(f"HOPSOLVE_{name}_FILE")
            for name, given in (("CA", ca_file), ("CERT", cert_file), ("KEY", key_file))
        ]
        encrypted = address.startswith(_TLS_SCHEME) or any(files)
        if token and not TOKEN.fullmatch(token):
            raise InputError("the token may hold only ASCII letters, digits and punctuation")
        if token and not (encrypted or insecure or is_loopback(address)):
            raise InputError(f"the token would go to {address} unencrypted; use {_TLS_SCHEME}{address}")
        self._metadata = (("authorization", f"Bearer {token}"),) if token else ()
        if encrypted:
            authorities, certificate, key = read_tls_files(*files)
            credentials = grpc.ssl_channel_credentials(authorities, key, certificate)
            self._channel = self._grpc.secure_channel(address.removeprefix(_TLS_SCHEME), credentials, _OPTIONS)
        else:
            self._channel = self._grpc.insecure_channel(address, _OPTIONS)
        self._methods = {
            name: (self._channel.unary_stream if streams else self._channel.unary_unary)(f"/{wire.SERVICE}/{name}")
            for name, streams in wire.STREAMING.items()
        }

    def _send(self, call: Call[Any], request: bytes) -> Any:
        return self._methods[call.method](request, timeout=call.seconds_left(), metadata=self._metadata)


def read_tls_files(authorities: File, certificate: File, key: File) -> tuple[bytes | None, ...]:
    """gRPC would only say that a handshake failed, so the files are tried first."""
    if bool(certificate) != bool(key):
        raise InputError("a TLS certificate and its key must be given together")
    context, tried = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), f"{authorities}"
    try:
        if authorities:
            context.load_verify_locations(authorities)
        if certificate:
            tried = f"{certificate} with {key}"
            context.load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise InputError(f"{tried}: expected PEM files, and a matching key with no password") from None
    except OSError as error:
        raise InputError(f"{tried}: {error.strerror}") from None
    return tuple(Path(file).read_bytes() if file else None for file in (authorities, certificate, key))
