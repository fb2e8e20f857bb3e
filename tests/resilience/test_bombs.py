"""Bodies that are small to send and would be huge to hold. `benchmarks/refusals.py` times them."""

import gzip
import resource

import pytest

from tests.support.samples import answer
from tests.support.service import serving

BOMB = gzip.compress(bytes(2**20)) * 4000
WIDE = gzip.compress(b'{"resourceSpans": [' + b"{}," * 2**24 + b"{}]}")
DEEP_ARRAY, DEEP_OBJECT = b"[" * 2**20, b'{"a":' * 2**20


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """A service whose data may not grow past 1 GiB, the stacks of its threads included."""
    with serving("serve", "--database", tmp_path_factory.mktemp("capped") / "test.db") as service:
        resource.prlimit(service.process.pid, resource.RLIMIT_DATA, (2**30, 2**30))
        yield service


@pytest.mark.parametrize("path", ["/v1/traces", "/api/v1/traces", "/api/v1/gate"])
@pytest.mark.parametrize(
    ("body", "encoding", "statuses"),
    [
        (BOMB, "gzip", [413]),
        (WIDE, "gzip", [413]),
        (DEEP_ARRAY, "", [400, 422]),
        (DEEP_OBJECT, "", [400, 422]),
    ],
    ids=["bomb", "wide", "arrays", "objects"],
)
def test_it_is_refused_and_the_service_goes_on(capped, path, body, encoding, statuses):
    headers = {"content-type": "application/json", "content-encoding": encoding}
    assert capped.http.post(path, content=body, headers=headers).status_code in statuses
    assert capped.send(answer())["accepted"] == 1
