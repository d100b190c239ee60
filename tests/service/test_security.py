import os
from types import SimpleNamespace

import pytest
import trustme

from hopsolve.service.security import Gate
from hopsolve.service.settings import Security
from hopsolve.workers.pool import Cluster
from hopsolve_api import Client, InputError, ServerError
from tests.conftest import Server, eventually
from tests.service.test_calls import TINY

TOKENS = {"north": "north-0123456789abcdef", "south": "south-0123456789abcdef"}
ELSEWHERE = "192.0.2.1:50051"  # reserved for examples. The guards refuse it before any socket is made


def certificates(folder):
    """The files of an authority, of those it signed, and of a stranger."""
    authority, files = trustme.CA(), SimpleNamespace(ca=folder / "ca.pem")
    authority.cert_pem.write_to_path(files.ca)
    for name, signer in (("server", authority), ("north", authority), ("south", authority), ("stranger", trustme.CA())):
        issued = signer.issue_cert("127.0.0.1" if name == "server" else f"{name}.example")
        setattr(files, name, {"cert_file": folder / f"{name}.pem", "key_file": folder / f"{name}.key"})
        issued.cert_chain_pems[0].write_to_path(folder / f"{name}.pem")
        issued.private_key_pem.write_to_path(folder / f"{name}.key")
    return files


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return certificates(tmp_path_factory.mktemp("tls"))


def tls(files):
    return "--workers", 1, "--tls-cert", files.server["cert_file"], "--tls-key", files.server["key_file"]


def assert_each_sees_only_its_own_jobs(north, south):
    job, other = north.submit(TINY, request_id="same"), south.submit(TINY, request_id="same", seed=1)
    assert north.result(job).objective == 3
    assert [[found.id for found in client.jobs().jobs] for client in (north, south)] == [[job], [other]]
    for call in (south.job, south.result, south.cancel, south.delete, lambda job: list(south.watch(job))):
        with pytest.raises(ServerError, match="NOT_FOUND"):
            call(job)


def test_tls_with_tokens(files, tmp_path, monkeypatch):
    listed = "# name token\r\n" + "".join(f"{name} {token}\r\n" for name, token in TOKENS.items())
    with Server(tmp_path, *tls(files), env=os.environ | {"HOPSOLVE_TOKENS": listed}) as server:
        monkeypatch.setenv("HOPSOLVE_CA_FILE", str(files.ca))
        assert_each_sees_only_its_own_jobs(*(Client(server.address, token=token) for token in TOKENS.values()))
        for token in (None, TOKENS["north"] + "x"):
            client = Client(server.address, token=token)
            for call in (client.info, client.jobs, lambda client=client: list(client.stream(TINY))):
                with pytest.raises(ServerError, match="UNAUTHENTICATED"):
                    call()
        monkeypatch.delenv("HOPSOLVE_CA_FILE")
        for address in (server.address, f"tls://{server.address}"):  # in the clear, and trusting public authorities
            with pytest.raises(ServerError, match="UNAVAILABLE"):
                Client(address, token=TOKENS["north"]).info()
        eventually(lambda: "".join(server.log).count("UNAUTHENTICATED") == 6)
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert 'caller="token:north"' in "".join(server.log)
    assert "0123456789abcdef" not in "".join(server.log) + stored.decode("latin-1")


def test_mutual_tls(files, tmp_path):
    with Server(tmp_path, *tls(files), "--tls-client-ca", files.ca) as server:
        assert_each_sees_only_its_own_jobs(
            *(Client(server.address, ca_file=files.ca, **own) for own in (files.north, files.south))
        )
        for own in ({}, files.stranger):
            with pytest.raises(ServerError, match="UNAVAILABLE"):
                Client(server.address, ca_file=files.ca, **own).info()


def test_beyond_loopback_needs_encryption_and_authentication(files, tmp_path):
    (tokens := tmp_path / "tokens").write_text(f"north {TOKENS['north']}")
    for security, missing in (
        ({}, "not encrypted .* or authenticated"),
        (files.server, "not authenticated"),
        ({"tokens_file": tokens}, "not encrypted"),
    ):
        for address in ("0.0.0.0:1", "[::]:1", "localhost.example:1"):
            with pytest.raises(InputError, match=missing):
                Gate(Security(**security)).require_safe(address)
        Gate(Security(**security, insecure=True)).require_safe("0.0.0.0:1")
        Gate(Security(**security)).require_safe("[::1]:1")
    Gate(Security(**files.server, tokens_file=tokens)).require_safe("0.0.0.0:1")
    with pytest.raises(InputError, match="unencrypted"):
        Client(ELSEWHERE, token=TOKENS["north"])
    with pytest.raises(InputError, match="can run code"):
        Cluster(f"tcp://{ELSEWHERE}").workers()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "secret-secret-secret",
        "a secret",
        "a secret-secret-sécret",
        "a secret-secret-secret\nb secret-secret-secret",
    ],
)
def test_a_bad_tokens_file_is_refused_without_being_repeated(tmp_path, text):
    (tmp_path / "tokens").write_text(text)
    with pytest.raises(InputError) as refused:
        Gate(Security(tokens_file=tmp_path / "tokens"))
    assert "secret" not in str(refused.value).replace(str(tmp_path), "")


def test_bad_credentials_are_named(files):
    with pytest.raises(InputError, match="matching key"):
        Gate(Security(files.server["cert_file"], files.north["key_file"]))
    with pytest.raises(InputError, match="given together"):
        Client(cert_file=files.north["cert_file"])
    with pytest.raises(InputError, match=r"absent\.pem: No such file"):
        Client(ca_file="absent.pem")
    with pytest.raises(InputError, match=r"^the token may hold only ASCII letters, digits and punctuation$"):
        Client(token="secret\r\nx-other: 1")
