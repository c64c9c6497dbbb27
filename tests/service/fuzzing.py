"""Schemathesis on every operation of the OpenAPI document, with real ids among the random ones."""

from collections import Counter

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.service.cohorts import QUICK_SEARCH

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


def fuzz(installation, cohort, examples):
    """Raise at the first fault; otherwise count the status codes that were seen."""
    project_id, token = installation.new_project(requests_per_minute=10**6)
    client = installation.client(token)
    dataset = client.create_dataset(*cohort)
    job = client.wait(client.submit(dataset, QUICK_SEARCH))
    # From here on jobs are checked and planned, but none is small enough to run.
    installation.client().request(
        "PATCH", f"/projects/{project_id}", {"quotas": {"job_seconds": 0}}
    )
    real = {
        "project_id": installation.new_project()[0],
        "dataset_id": dataset.id,
        "file_id": dataset.files["expression_file"][0],
        "expression_file": dataset.files["expression_file"][0],
        "clinical_file": dataset.files["clinical_file"][0],
        "job_id": job.id,
        "source_job_id": job.id,
        "subtype_id": f"{job.id}-1",
        "outcome": "relapse",
    }

    def with_real_ids(value):
        if not isinstance(value, dict):
            return value
        return {name: real.get(name) or with_real_ids(item) for name, item in value.items()}

    statuses = Counter()

    def exercise(operation):
        modes = [operation.as_strategy(generation_mode=mode) for mode in GenerationMode]
        administrative = operation.path.startswith(("/v1/projects", "/metrics"))
        key = installation.token if administrative else token

        @settings(
            max_examples=examples,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of(modes))
        def send(case):
            for _ in range(
                1 if case.method == "DELETE" else 2
            ):  # As generated, then with real ids.
                response = case.call(headers={"Authorization": f"Bearer {key}"}, timeout=120)
                case.validate_response(response, checks=CHECKS)
                statuses[response.status_code] += 1
                case.path_parameters = with_real_ids(case.path_parameters)
                case.body = with_real_ids(case.body)

        send()

    schema = schemathesis.openapi.from_url(f"{installation.url}/openapi.json")
    for operation in schema.get_all_operations():
        exercise(operation.ok())
    return statuses
