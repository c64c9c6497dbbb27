"""The OpenAPI document is complete, and the server keeps to it whatever it is sent."""

import re

import pytest

from tests.service.fuzzing import fuzz


@pytest.fixture(scope="module")
def document(embedded):
    return embedded.http("").get("/openapi.json").json()


def test_every_operation_is_described(document):
    operations = [spec for path in document["paths"].values() for spec in path.values()]
    assert [spec["operationId"] for spec in operations if not spec.get("description")] == []
    assert len({spec["operationId"] for spec in operations}) == len(operations)
    for spec in operations:
        assert "application/problem+json" in spec["responses"]["4XX"]["content"]


def test_the_example_job_is_valid(document, searched):
    content = document["paths"]["/v1/jobs"]["post"]["requestBody"]["content"]["application/json"]
    body = content["examples"]["search"]["value"] | {"dataset_id": searched.dataset.id}
    assert searched.http.post("/v1/jobs/estimate", json=body).status_code == 200


def test_the_reference_page_loads_nothing_from_other_hosts(embedded):
    http = embedded.http("")
    page = http.get("/docs").text
    assert "//" not in page
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(addresses) == 3
    assert all(http.get(address).status_code == 200 for address in addresses)


@pytest.mark.long
def test_schemathesis_finds_no_fault(embedded, small_cohort):
    statuses = fuzz(embedded, small_cohort, examples=3)
    assert statuses[200] > 25
    assert statuses[422] > 10
