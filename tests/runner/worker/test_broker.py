"""A real Redis over TLS, whose certificate names 127.0.0.1 and is signed by nobody else."""

import socket
import subprocess

import pytest

from runner import SetupError
from runner.worker import broker
from tests.support.processes import free_port, server
from tests.support.system import need


@pytest.fixture(scope="module")
def tls_redis(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    make += " -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([need("openssl"), *make.split()], cwd=folder, check=True, capture_output=True)
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    options += " --tls-cert-file cert --tls-key-file key"

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with server([need("redis-server"), *options.split(), "--save", ""], listens, cwd=folder):
        yield lambda url: broker.reach(broker.create_app(url.format(port=port, ca=folder / "cert")))


@pytest.mark.parametrize(
    "url, refusal",
    [
        ("rediss://127.0.0.1:{port}/0", "CERTIFICATE_VERIFY_FAILED"),
        ("rediss://127.0.0.1:{port}/0?ssl_check_hostname=false", "CERTIFICATE_VERIFY_FAILED"),
        ("rediss://localhost:{port}/0?ssl_ca_certs={ca}", "Hostname mismatch"),
        ("rediss://127.0.0.1:{port}/0?ssl_cert_reqs=Required", "must be required"),
    ],
)
def test_a_certificate_that_does_not_verify_is_refused(tls_redis, url, refusal):
    with pytest.raises(SetupError, match=refusal):
        tls_redis(url)


def test_a_private_authority_is_named_in_the_address(tls_redis):
    url = "rediss://127.0.0.1:{port}/0"
    tls_redis(url + "?ssl_ca_certs={ca}")
    with pytest.raises(SetupError):
        tls_redis(url)
