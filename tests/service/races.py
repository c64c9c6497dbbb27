"""Deleting a job while it is downloaded."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile


def assert_downloads_are_whole_or_gone(client, http, dataset, rounds):
    """`client` deletes toy jobs ever later after `http` has begun to download them."""

    def until_gone(url):
        answers = []
        while (response := http.get(url)).status_code == 200 and len(answers) < 1000:
            answers.append(response.content)
        assert response.status_code == 404, response.text
        assert "/" not in response.json()["detail"]
        return answers

    for number in range(rounds):
        job = client.wait(client.submit(dataset, {"shards": []}, "toy"))
        sizes = {file["name"]: file["size"] for file in client.items(f"/jobs/{job.id}/files")}
        paths = ["archive?dataset=false"] * 3 + ["report", "files/result.json"]
        with ThreadPoolExecutor(len(paths)) as pool:
            answers = pool.map(until_gone, [f"/v1/jobs/{job.id}/{path}" for path in paths])
            time.sleep(0.01 * number)
            client.delete(job)
            *archives, reports, documents = answers
        for content in (content for some in archives for content in some):
            assert sorted(ZipFile(io.BytesIO(content)).namelist()) == sorted(sizes)
        assert set(map(len, reports)) <= {sizes["report.html"]}
        assert set(map(len, documents)) <= {sizes["result.json"]}
