"""Generated requests against the OpenAPI document: no 500, and every answer as described."""

import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.memories.api.callers import bearer, make_conflict, make_token

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
EXAMPLES = 8


def test_generated_requests_get_the_documented_answers(sandbox):
    headers = bearer(make_token())
    memory = sandbox.save("Redis holds sessions")
    real = {"fileName": memory.file_name, "id": make_conflict(sandbox, memory)}
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", WSGIHandler(), headers=headers)
    statuses = set()

    for operation in (result.ok() for result in schema.get_all_operations()):

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=HealthCheck)
        @given(st.one_of([operation.as_strategy(mode) for mode in GenerationMode]), st.booleans())
        def exercise(case, exists):
            if exists:  # A made-up name would never get past the 404.
                case.path_parameters = {name: real[name] for name in case.path_parameters}
            statuses.add(case.call_and_validate(headers=headers, checks=CHECKS).status_code)

        exercise()
    assert {200, 404, 422} <= statuses
