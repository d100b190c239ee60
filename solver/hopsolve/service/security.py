"""Encrypts calls, and tells who is calling."""

import hashlib
import os
from typing import Any

import grpc

from hopsolve.service.errors import Refusal
from hopsolve.service.settings import Security
from hopsolve_api.addresses import is_loopback
from hopsolve_api.connection import TOKEN, read_tls_files
from hopsolve_api.errors import InputError

SHORTEST_TOKEN = 16

_TOKENS_VARIABLE = "HOPSOLVE_TOKENS"


class Gate:
    def __init__(self, security: Security) -> None:
        self._security, self._owners = security, _read_tokens(security)
        authorities, certificate, key = read_tls_files(security.client_ca_file, security.cert_file, security.key_file)
        if authorities and not certificate:
            raise InputError("--tls-client-ca needs --tls-cert and --tls-key")
        self.credentials = None
        if certificate and key:
            self.credentials = grpc.ssl_server_credentials([(key, certificate)], authorities, authorities is not None)

    def require_safe(self, address: str) -> None:
        missing = [] if self.credentials else ["encrypted (--tls-cert and --tls-key)"]
        missing += (
            [] if self._owners or self._security.client_ca_file else ["authenticated (--tokens or --tls-client-ca)"]
        )
        if missing and not is_loopback(address) and not self._security.insecure:
            raise InputError(f"{address} is not loopback, and calls are not {' or '.join(missing)}; see --insecure")

    def owner(self, context: Any) -> str:
        """The name under which a caller's jobs are kept. With no authentication, all callers are one."""
        if self._owners:
            header = next((value for key, value in context.invocation_metadata() if key == "authorization"), "")
            scheme, _, token = header.partition(" ")
            if scheme.lower() != "bearer" or (name := self._owners.get(_fingerprint(token.strip()))) is None:
                raise Refusal(
                    "UNAUTHENTICATED",
                    "the bearer token is missing or unknown; Hopsolve's clients read it from HOPSOLVE_TOKEN",
                )
            return f"token:{name}"
        if self._security.client_ca_file:
            if not (names := context.peer_identities()):
                raise Refusal("UNAUTHENTICATED", "the client's certificate names nobody")
            return "certificate:" + ",".join(sorted(name.decode(errors="backslashreplace") for name in names))
        return ""


def _fingerprint(token: str) -> bytes:
    """Looking up a hash takes no longer for a guess that is nearly right."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _read_tokens(security: Security) -> dict[bytes, str]:
    """Each line is `NAME TOKEN`. No message repeats any part of one, as it may be the secret."""
    source, text = _TOKENS_VARIABLE, os.environ.pop(_TOKENS_VARIABLE, None)  # workers need not inherit it
    if security.tokens_file:
        try:
            source, text = str(security.tokens_file), security.tokens_file.read_text("utf-8-sig", "replace")
        except OSError as error:
            raise InputError(f"the tokens file cannot be read: {error.strerror}") from None
    owners: dict[bytes, str] = {}
    for number, line in enumerate((text or "").splitlines(), 1):
        if not (words := line.split()) or words[0].startswith("#"):
            continue
        if len(words) != 2 or len(words[1]) < SHORTEST_TOKEN or not TOKEN.fullmatch(words[1]):
            raise InputError(
                f"{source}, line {number}: expected a name, then a token of {SHORTEST_TOKEN} or more ASCII characters"
            )
        if owners.setdefault(_fingerprint(words[1]), words[0]) != words[0]:
            raise InputError(f"{source}, line {number}: another name has the same token")
    if text is not None and not owners:
        raise InputError(f"{source} holds no token")
    return owners
