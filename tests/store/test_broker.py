import ssl

import pytest
from kombu.exceptions import OperationalError
from redis import Redis

from cams_store.broker import celery_app
from cams_store.settings import Settings
from tests.service.servers import TlsRedis, self_signed


def connect(url):
    with celery_app(Settings(broker_url=url)).connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "trusted", "query", "accepted"),
    [
        ("IP:127.0.0.1", False, "", False),
        ("IP:127.0.0.1", False, "?ssl_cert_reqs=required", False),
        ("IP:127.0.0.1", False, "?ssl_check_hostname=true", False),
        ("IP:127.0.0.1", True, "", True),
        ("IP:127.0.0.1", False, "?ssl_ca_certs={}", True),
        ("DNS:other.example", True, "", False),
        ("DNS:other.example", False, "?ssl_ca_certs={}", False),
    ],
)
def test_the_password_goes_only_to_a_verified_redis(
    tmp_path, monkeypatch, name, trusted, query, accepted
):
    certificate = self_signed(tmp_path / "certificate.pem", name)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with TlsRedis(tmp_path, certificate) as redis:
        url = redis.new_database()
        if accepted:
            connect(url + query.format(certificate))
        else:
            with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
                connect(url + query.format(certificate))
        with Redis.from_url(url, ssl_cert_reqs=ssl.CERT_NONE, protocol=2) as own:
            seen = own.info("commandstats")
    sign_ins = sum(seen.get(f"cmdstat_{word}", {"calls": 0})["calls"] for word in ("auth", "hello"))
    assert (sign_ins > 1) == accepted  # The first is this test's own.


@pytest.mark.parametrize("name", ["BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "LOADER"])
def test_another_programs_celery_settings_change_nothing(monkeypatch, name):
    monkeypatch.setenv(f"CELERY_{name}", "memory://another")
    app = celery_app(Settings(broker_url=""))
    with app.connection_for_read() as reading, app.connection_for_write() as writing:
        assert (reading.hostname, writing.hostname) == ("server", "server")
