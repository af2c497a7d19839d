from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding

from queueadmin.connectors.base import Unreachable
from queueadmin.connectors.transport import trust


def authority(name):
    key, subject, now = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string(f"CN={name}"), datetime.now(UTC)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now, now)
    return builder.add_extension(x509.BasicConstraints(True, None), True).sign(key, None).public_bytes(Encoding.PEM)


def names(context):
    return [each["subject"][0][0][1] for each in context.get_ca_certs()]


@pytest.mark.parametrize("by_variable", [False, True])
def test_certificates_are_loaded_once_and_again_when_their_file_is_replaced(tmp_path, monkeypatch, by_variable):
    file, draft = tmp_path / "ca.pem", tmp_path / "new.pem"
    monkeypatch.setenv("SSL_CERT_FILE", str(file) if by_variable else "")
    ca_file = "" if by_variable else str(file)
    file.write_bytes(authority("old"))
    first = trust.context(ca_file, trust_env=True)
    assert trust.context(ca_file, trust_env=True) is first
    draft.write_bytes(authority("new"))
    draft.replace(file)
    assert (names(first), names(trust.context(ca_file, trust_env=True))) == (["old"], ["new"])


def test_a_removed_file_is_no_longer_trusted(tmp_path):
    (file := tmp_path / "ca.pem").write_bytes(authority("old"))
    trust.context(str(file), trust_env=False)
    file.unlink()
    with pytest.raises(Unreachable, match="cannot be read"):
        trust.context(str(file), trust_env=False)
