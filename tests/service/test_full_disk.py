"""A real file system of a few megabytes, filled to its last byte."""

import pytest

from tests.service.cohorts import digests, undisturbed
from tests.service.installation import Installation
from tests.service.mounts import SmallDisk
from tests.service.processes import eventually

pytestmark = pytest.mark.slow


def test_the_server_says_so_and_lets_its_users_make_room(tmp_path, small_cohort):
    parameters = {"shards": [12], "wait": 0.2, "numbers": 5000}
    with SmallDisk(tmp_path / "disk", 100) as disk:
        site = Installation(tmp_path, data_dir=disk.path / "data", lease_seconds=3, attempts=1)
        site.api.command[:0] = disk.enter
        with site:
            client, http = site.serve().client(), site.http()
            large = http.post("/v1/files?name=a", content=bytes(40 * 2**20)).json()["id"]
            job = client.submit(client.create_dataset(*small_cohort), parameters, "toy")
            eventually(lambda: site.shards("end"))
            disk.fill()
            eventually(lambda: client.job(job).waits_for == "storage")
            assert http.get("/readyz").json()["detail"] == "Unavailable: disk space."
            refused = http.post("/v1/files?name=b", content=b"b")
            assert (refused.status_code, "is full" in refused.text) == (503, True)

            # It starts again without the files that SQLite keeps only while it is open.
            assert site.api.terminate() == 0
            disk.fill()
            site.serve()
            disk.fill()
            assert http.post("/v1/session").status_code == 200
            disk.fill()
            assert http.delete(f"/v1/files/{large}").status_code == 204
            assert http.get("/readyz").status_code == 200
            assert digests(client, job) == undisturbed(small_cohort, parameters)
            assert "database unavailable" not in site.api.log
