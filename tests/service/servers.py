"""Real PostgreSQL, Redis and S3 servers on 127.0.0.1. See .ci/install-servers."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import redis
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.needs import program
from tests.service.processes import Process, eventually, free_port, listening

CONDA_PROGRAMS = Path.home() / ".cache" / "cams-servers" / "bin"


class PostgreSQL(Process):
    """It refuses to run as root, so root runs it as nobody, in a folder that nobody can reach."""

    def __init__(self, password=None):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        programs = Path(program("initdb", *debian)).resolve().parent
        self.folder = Path(tempfile.mkdtemp(prefix="cams-postgres-"))
        self.port = free_port()
        self.password = password or secrets.token_hex(8)
        (self.folder / "password").write_text(self.password)
        options = {"cwd": self.folder}
        if os.geteuid() == 0:
            options["user"] = "nobody"
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        create = "-D data -U cams -E UTF8 --no-locale --no-sync -A scram-sha-256 --pwfile password"
        subprocess.run(
            [programs / "initdb", *create.split()], check=True, capture_output=True, **options
        )
        command = [
            programs / "postgres",
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            self.port,
            "-k",
            "",
        ]
        super().__init__(command, self.folder / "log", **options)

    def url(self, database="postgres"):
        return f"postgresql://cams:{self.password}@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def _answers(self):
        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True

    def start(self):
        return super().start().wait_until(self._answers)

    def new_database(self, name=None):
        name = name or f"cams_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __exit__(self, *_):
        if self.running:
            self.terminate(signal.SIGQUIT)  # Unlike a kill, this frees its shared memory.
        shutil.rmtree(self.folder)


class Redis(Process):
    """It saves nothing, so every restart loses all messages."""

    def __init__(self, folder, arguments=("--save", "")):
        self.port = free_port()
        self._databases = iter(range(64))
        folder.mkdir(parents=True, exist_ok=True)
        command = [program("redis-server"), *arguments, "--bind", "127.0.0.1", "--port", self.port]
        super().__init__([*command, "--databases", 64], folder / "log", cwd=folder)

    def start(self):
        return super().start().wait_until(lambda: listening(self.port))

    def new_database(self):
        return f"redis://127.0.0.1:{self.port}/{next(self._databases)}"

    @staticmethod
    def connect(url):
        return redis.Redis.from_url(url)


class S3(Process):
    """SeaweedFS, with the one bucket `cams`."""

    def __init__(self, folder):
        self._weed = program("weed", CONDA_PROGRAMS)
        ports = {
            f"{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        self._master = f"127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}"
        self._port = ports["s3.port"]
        self.environment = {
            "AWS_ACCESS_KEY_ID": "cams",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
            "AWS_ENDPOINT": f"http://127.0.0.1:{self._port}",
            "AWS_REGION": "us-east-1",
        }
        keys = {"accessKey": "cams", "secretKey": self.environment["AWS_SECRET_ACCESS_KEY"]}
        user = {
            "name": "cams",
            "credentials": [keys],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        flags = ports | {
            "dir": ".",
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 30,
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [self._weed, "server", *(f"-{name}={value}" for name, value in flags.items())]
        super().__init__(command, folder / "log", cwd=folder)

    def shell(self, *commands):
        return subprocess.run(
            [self._weed, "shell", f"-master={self._master}"],
            input="\n".join(commands),
            cwd=self.options["cwd"],
            capture_output=True,
            text=True,
            check=True,
        ).stdout

    def store(self, prefix=None):
        return S3Store(
            "cams",
            prefix=prefix,
            access_key_id="cams",
            secret_access_key=self.environment["AWS_SECRET_ACCESS_KEY"],
            endpoint=self.environment["AWS_ENDPOINT"],
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )

    def takes_writes(self):
        try:
            self.store().put("probe", b"probe")
        except (BaseError, OSError):
            return False
        return True

    def start(self):
        super().start().wait_until(lambda: listening(self._port))
        self.shell("s3.bucket.create -name cams")
        return self.wait_until(self.takes_writes)

    def new_prefix(self):
        return f"s3://cams/{secrets.token_hex(4)}"

    def set_full(self, full):
        """Refuse writes and still serve reads, by the switch that SeaweedFS's own quotas throw."""
        switch = "-readOnly" if full else "-delete"
        self.shell(f"fs.configure -locationPrefix=/buckets/cams/ {switch} -apply")
        eventually(lambda: self.takes_writes() != full)


class PgBouncer(Process):
    """In transaction mode, handing each transaction to the next of three backends."""

    def __init__(self, postgresql):
        self.port, self._postgresql = free_port(), postgresql
        folder = postgresql.folder  # The same user runs both.
        (folder / "users").write_text(f'"cams" "{postgresql.password}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgresql.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )
        command = [program("pgbouncer", "/usr/sbin"), "pgbouncer.ini"]
        super().__init__(command, folder / "pgbouncer.log", **postgresql.options)

    def start(self):
        return super().start().wait_until(lambda: listening(self.port))

    def new_database(self):
        return self._postgresql.new_database().replace(
            f":{self._postgresql.port}/", f":{self.port}/"
        )


class Nginx(Process):
    """`directives` are those of its one server. With a `certificate` it speaks TLS."""

    def __init__(self, folder, directives, certificate=None):
        self.port = free_port()
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.port}"
        listen = f"listen 127.0.0.1:{self.port}"
        if certificate:
            listen += f" ssl; ssl_certificate {certificate}; ssl_certificate_key {certificate}"
        temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {}\nhttp { access_log off;\n"
            + "".join(f"{name}_temp_path {name};\n" for name in temporary)
            + f"server {{ {listen};\n{directives}\n}} }}"
        )
        command = [program("nginx", "/usr/sbin"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        super().__init__(command, folder / "log")

    def start(self):
        return super().start().wait_until(lambda: listening(self.port))


def self_signed(path, name="IP:127.0.0.1"):
    """Write a key and its certificate into one file."""
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = ["-addext", f"subjectAltName={name}", "-keyout", path, "-out", path]
    subprocess.run([program("openssl"), *request.split(), *files], check=True, capture_output=True)
    return path


class TlsRedis(Redis):
    def __init__(self, folder, certificate):
        super().__init__(folder, ["--save", "", "--requirepass", "secret"])
        self.command += ["--port", "0", "--tls-port", str(self.port), "--tls-auth-clients", "no"]
        self.command += ["--tls-cert-file", str(certificate), "--tls-key-file", str(certificate)]

    def new_database(self):
        return super().new_database().replace("redis://", "rediss://:secret@")
