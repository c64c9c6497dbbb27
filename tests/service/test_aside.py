"""Tables are computed, and figures drawn, by children of the serving process."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil

from cams.report.pictures import drawn
from tests.service.processes import eventually


def children(site):
    found = psutil.Process(site.api.popen.pid).children()
    return [child for child in found if "spawn_main" in " ".join(child.cmdline())]


def test_the_server_answers_while_its_children_are_stuck(embedded, searched):
    http, job = searched.http, f"/v1/jobs/{searched.job.id}"
    figure = f"{job}/figures/{http.get(f'{job}/figures').json()['items'][0]['name']}"
    picture = http.get(figure)
    assert picture.content == drawn(http.get(f"{figure}?format=json").json(), "svg")
    assert picture.headers["content-type"] == "image/svg+xml"
    computing, drawing = stuck = children(embedded)
    with ThreadPoolExecutor(50) as pool:
        try:
            for child in stuck:
                child.suspend()
            # More than the server has threads.
            paths = [f"{figure}?format=pdf"] * 5 + [f"{job}/cohort/genes"] * 45
            waiting = [pool.submit(http.get, path) for path in paths]
            eventually(lambda: all(each.running() or each.done() for each in waiting))
            for path in ("/healthz", job, f"/v1/subtypes/{searched.job.id}-1"):
                assert http.get(path, timeout=30).status_code == 200
            assert http.get(figure, timeout=30).content == picture.content  # From the cache.
            assert not any(each.done() for each in waiting)
        finally:
            for child in stuck:
                child.resume()
    assert {each.result().status_code for each in waiting} == {200}
    assert waiting[0].result().content.startswith(b"%PDF")

    drawing = max(computing, drawing, key=lambda child: child.create_time())
    drawing.kill()
    eventually(lambda: drawing.status() == psutil.STATUS_ZOMBIE)
    answers = [http.get(f"{figure}?format=png") for _ in range(2)]  # The first may find it dying.
    assert answers[1].content.startswith(b"\x89PNG")


def test_a_cached_picture_goes_with_its_job(embedded, project, searched, dataset):
    job = project.client.wait(project.client.submit(dataset, {}, "toy"))
    figure = f"/v1/jobs/{job.id}/figures/digests"
    assert project.http.get(figure).status_code == 200
    assert searched.http.get(figure).status_code == 404
    project.client.delete(job)
    assert project.http.get(figure).status_code == 404


def test_the_child_that_draws_loads_no_analysis():
    code = "import sys, cams_cli, cams_api.aside.child, cams_api.aside.drawing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"vl_convert", "numpy", "fastapi"} & set(loaded) == {"vl_convert"}
