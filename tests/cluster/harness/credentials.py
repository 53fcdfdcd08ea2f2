"""The certificates, tokens and kubeconfigs of one control plane."""

import base64
import ipaddress
import json
import secrets
import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

# The audit log leaves out "machinery": the controllers, the node and the tests' own client.
USERS = ("admin", "machinery")


def generate(folder, url):
    authority_key, server_key, signing_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(3))
    signs_certificates = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
    authority = _certificate("ca", authority_key, authority_key, x509.BasicConstraints(True, 0), signs_certificates)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("localhost")])
    (folder / "ca.crt").write_bytes(authority)
    (folder / "server.crt").write_bytes(_certificate("server", server_key, authority_key, names))
    for name, key in (("server.key", server_key), ("service-accounts.key", signing_key)):
        pem = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )
        (folder / name).write_bytes(pem)
    tokens = {user: secrets.token_hex(16) for user in USERS}
    (folder / "tokens.csv").write_text("".join(f"{tokens[user]},{user},{user},system:masters\n" for user in USERS))
    for user in USERS:
        write_kubeconfig(folder / f"{user}.kubeconfig", url, authority, tokens[user])


def _certificate(name, key, authority_key, *extensions):
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string("CN=healthkit-test-ca"),
        subject_name=x509.Name.from_rfc4514_string(f"CN=healthkit-test-{name}"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=30),
    )
    for extension in extensions:
        builder = builder.add_extension(extension, critical=not isinstance(extension, x509.SubjectAlternativeName))
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
    builder = builder.add_extension(
        x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), False
    )
    return builder.sign(authority_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def write_kubeconfig(path, url, authority, token, namespace="default"):
    cluster = {"server": url, "certificate-authority-data": base64.b64encode(authority).decode()}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": namespace}}],
    }
    path.write_text(json.dumps(config, indent=2))
    path.chmod(0o600)
    return path


def read_kubeconfig(path):
    """The URL, certificate authority and token of a kubeconfig made here."""
    config = json.loads(path.read_text())
    cluster = config["clusters"][0]["cluster"]
    return (
        cluster["server"],
        base64.b64decode(cluster["certificate-authority-data"]),
        config["users"][0]["user"]["token"],
    )


def server_context(folder):
    """TLS for any server on 127.0.0.1 that the cluster's clients should trust."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.crt", folder / "server.key")
    return context
