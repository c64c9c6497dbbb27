"""Wrong settings are refused at the start. Nothing here opens a connection."""

import pytest

from cams_core.errors import InputError
from cams_store.blobs import Blobs
from cams_store.settings import load_settings

BUCKET = {
    "CAMS_STORAGE_URL": "s3://cams/prefix",
    "AWS_ENDPOINT": "http://127.0.0.1:9000",
    "AWS_ACCESS_KEY_ID": "id",
    "AWS_SECRET_ACCESS_KEY": "hunter2",
}


@pytest.fixture(autouse=True)
def bucket(monkeypatch):
    for name, value in BUCKET.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CAMS_LEASE_SECONDS", "soon"),
        ("CAMS_DATABASE_URL", "cams.db"),
        ("CAMS_DATABASE_URL", "sqlite://"),
        ("CAMS_DATABASE_URL", "postgresql://cams:hunter2@127.0.0.1:port/cams"),
        ("CAMS_BROKER_URL", "redis://:hunter2/3@127.0.0.1/0"),
        ("CAMS_BROKER_URL", "redis://127.0.0.1/cams"),
        ("CAMS_BROKER_URL", "rediss://127.0.0.1/0?ssl_cert_reqs=REQUIRED"),
        ("CAMS_BROKER_URL", "rediss://127.0.0.1/0?ssl_ca_certs=absent.pem"),
        ("CAMS_STORAGE_URL", "ftp://blobs"),
        ("CAMS_STORAGE_URL", "s3://"),
        ("CAMS_CORS_ORIGINS", "portal.example"),
        ("CAMS_CORS_ORIGINS", "https://portal.example/page"),
        ("CAMS_WEBHOOK_HOSTS", "https://portal.example"),
        ("CAMS_ADMIN_TOKEN", "hunter2é"),
        ("AWS_ENDPOINT", "127.0.0.1:9000"),
        ("AWS_ENDPOINT", "http://127.0.0.1:9000 "),
        ("AWS_ENDPOINT", ""),
        ("AWS_ENDPOINT_URL_S3", "localhost"),
        ("AWS_ACCESS_KEY_ID", "id\r"),
    ],
)
def test_a_wrong_setting_is_named_and_not_repeated(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name) as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)


def test_half_of_a_buckets_key_is_refused(monkeypatch):
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(InputError, match=r"AWS_ variable.*SecretAccessKey"):
        Blobs(load_settings())


def test_usual_spellings_pass(monkeypatch):
    given = {
        "DATABASE_URL": "postgresql+psycopg://cams:a%2Fb@/cams?host=/run/postgresql",
        "BROKER_URL": "rediss://user:a%2Fb@[::1]:6380",
        "CORS_ORIGINS": "https://Portal.example/, http://localhost:3000",
        "ADMIN_TOKEN": "from a file\n",
    }
    for name, value in given.items():
        monkeypatch.setenv(f"CAMS_{name}", value)
    settings = load_settings()
    assert settings.cors_origins == ["https://portal.example", "http://localhost:3000"]
    assert settings.admin_token.get_secret_value() == "from a file"
