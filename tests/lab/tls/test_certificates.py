import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography.hazmat.primitives import serialization

from stoplab.settings import PublicUrl
from stoplab.tls import authority, caddy
from stoplab.tls.authority import own_certificates
from stoplab.tls.certificate import Issuer
from stoplab.tls.school import read_school_certificate
from stoplab_grader.errors import InputError

NOW, DAY = datetime.now(UTC), timedelta(days=1)
HOST = "lab.school.org"
HOSTS = [HOST, "server", "192.168.1.20", "a" * 60 + ".school.test"]


def handshake(folder, server, root, host):
    """Shake hands in memory, with OpenSSL as the judge."""
    (folder / "server.pem").write_text(server.chain_pem + server.key_pem)
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(folder / "server.pem")
    calling = ssl.create_default_context(cadata=root.chain_pem)
    calling.verify_flags |= ssl.VERIFY_X509_STRICT
    there, back = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = calling.wrap_bio(back, there, server_hostname=host)
    for end in (client, serving.wrap_bio(there, back, server_side=True)):
        with suppress(ssl.SSLWantReadError):
            end.do_handshake()
    client.do_handshake()


@pytest.mark.parametrize("host", HOSTS)
def test_the_labs_authority_vouches_for_the_lab_and_for_no_other_site(tmp_path, host):
    root, server = own_certificates(tmp_path, host, NOW)
    handshake(tmp_path, server, root, host)
    for other in ("bank.example.org", "192.168.1.21", "school.org"):
        with pytest.raises(ssl.SSLCertVerificationError, match="subtree violation"):
            handshake(tmp_path, authority._new_server(other, root, NOW), root, other)


def test_for_years_the_certificate_never_runs_out_and_nobody_installs_another(tmp_path):
    first, servers = own_certificates(tmp_path, HOST, NOW)[0], set()
    for at in (NOW + days * DAY for days in [*range(0, 2000, 50), 3]):  # At last, a clock set back.
        root, server = own_certificates(tmp_path, HOST, at)
        (own,) = server.chain
        assert root.chain == first.chain
        assert own.not_valid_before_utc < at - DAY < at + 30 * DAY < server.expires
        assert server.expires - own.not_valid_before_utc < 398 * DAY
        servers.add(own)
    assert len(servers) == 7
    assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


@pytest.fixture
def given(tmp_path):
    """Reads texts as a school's files. The key is in the first unless there is a second."""

    def read(*contents, host=HOST):
        files = [tmp_path / name for name in ("given.crt", "given.key")[: len(contents)]]
        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_school_certificate(files[0], files[-1], host)

    return read


def test_a_schools_files_are_read_however_they_were_put_together(tmp_path, given):
    root, server = own_certificates(tmp_path, HOST, NOW)
    chain, key = server.chain_pem + root.chain_pem, server.key_pem
    for contents in (
        (chain, key),
        (key + chain,),
        (root.chain_pem + server.chain_pem + key,),
        (f"Bag Attributes\n  friendlyName: Año\n{chain}\n\n{key}".replace("\n", "\r\n"),),
        (chain.encode("utf-8-sig"), key.encode("utf-8-sig")),
    ):
        assert given(*contents).chain == (*server.chain, *root.chain)


def test_a_wildcard_covers_one_label(tmp_path, given):
    root, _server = own_certificates(tmp_path, "school.org", NOW)
    server = authority._new_server("*.school.org", root, NOW)
    assert given(server.chain_pem + server.key_pem).chain == server.chain
    for host in ("school.org", "a.lab.school.org"):
        with pytest.raises(InputError, match=r"names in it are: \*.school.org"):
            given(server.chain_pem + server.key_pem, host=host)


def test_each_fault_of_a_schools_files_is_named_with_its_fix(tmp_path, given):
    root, server = own_certificates(tmp_path, HOST, NOW)
    locked = server.key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"word"),
    )
    for contents, said in (
        ((server.chain[0].public_bytes(serialization.Encoding.DER),), "inform der"),
        (("",), "no certificate"),
        ((server.key_pem, server.chain_pem), "only a key"),
        ((server.chain_pem,), "LAB_CERTIFICATE_KEY"),
        ((server.chain_pem, locked), "has a password"),
        ((server.chain_pem, root.key_pem), "does not belong"),
        ((root.chain_pem, root.key_pem), "no subject alternative name"),
    ):
        with pytest.raises(InputError, match=said):
            given(*contents)
    for path in (tmp_path, tmp_path / "none"):
        with pytest.raises(InputError, match="cannot be read"):
            read_school_certificate(path, path, HOST)


def test_the_schools_certificate_comes_first_then_a_public_one_while_it_lasts(tmp_path):
    url = PublicUrl.parse(f"https://{HOST}")
    assert caddy.choose(url, None, tmp_path, NOW)[0].issuer is Issuer.LAB
    (folder := tmp_path / "caddy/certificates/acme" / HOST).mkdir(parents=True)
    other = own_certificates(folder, HOST, NOW)[1]
    (folder / f"{HOST}.crt").write_text(other.chain_pem)
    for school, at, issuer in (
        (other, NOW, Issuer.SCHOOL),
        (None, other.expires - DAY, Issuer.PUBLIC),
        (None, other.expires + DAY, Issuer.LAB),
    ):
        served, pair = caddy.choose(url, school, tmp_path, at)
        assert (served.issuer, pair is None) == (issuer, issuer is Issuer.PUBLIC)
        assert "PRIVATE" not in served.model_dump_json()


@pytest.mark.parametrize(
    ("address", "issuer", "asks"),
    [
        (HOST, Issuer.LAB, True),
        (HOST, Issuer.PUBLIC, True),
        (HOST, Issuer.SCHOOL, False),
        *((name, Issuer.LAB, False) for name in (f"{HOST}:8443", "server", "10.0.0.2", "a.local")),
    ],
)
def test_a_public_authority_is_asked_only_where_it_could_agree(tmp_path, address, issuer, asks):
    made = caddy.configuration(PublicUrl.parse(f"https://{address}"), issuer, None, tmp_path, ":9")
    assert ("automate" in made["apps"]["tls"]["certificates"]) is asks
