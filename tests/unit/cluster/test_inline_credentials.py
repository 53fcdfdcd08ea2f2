"""The short cut for kubeconfig entries that name no file."""

import base64
import subprocess
import sys

import pytest

from healthkit.cluster.auth.access import _load_inline, _load_with_package

AUTHORITY, CERTIFICATE, KEY = (base64.b64encode(f"{name}\n".encode()).decode() for name in ("ca", "cert", "key"))


@pytest.mark.parametrize(
    "cluster", [{}, {"certificate-authority-data": AUTHORITY, "tls-server-name": "api", "proxy-url": "http://proxy"}]
)
@pytest.mark.parametrize(
    "user", [{}, {"token": "abc"}, {"token": ""}, {"client-certificate-data": CERTIFICATE, "client-key-data": KEY}]
)
def test_it_gives_what_the_package_gives(cluster, user):
    cluster = {"server": "https://", **cluster}
    ours, theirs = vars(_load_inline(cluster, user)), vars(_load_with_package("it", cluster, user))
    assert ours == {key: theirs[key] for key in ours}


def test_the_package_is_not_imported_for_them():
    program = "import sys, healthkit.cluster.auth.access as it; it._load('', {}, {'token': 'a'}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "kubernetes" not in modules.split()
