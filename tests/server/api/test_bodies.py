import gzip
import json
import zlib

import pytest
import zstandard

from tests.support.spans import TRACE_ID, llm, request, span

BODY = json.dumps(request(span(1), llm())).encode()
PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress, "zstd": zstandard.compress}


def post(service, body, encoding):
    headers = {"content-type": "application/json", "content-encoding": encoding}
    return service.http.post("/v1/traces", content=body, headers=headers)


@pytest.mark.parametrize("name", ["gzip", "zstd"])
def test_a_body_may_be_packed_in_several_parts(lite, name):
    pack = PACKERS[name]
    assert post(lite, pack(BODY[:99]) + pack(BODY[99:]), name).json() == {}
    assert lite.trace(TRACE_ID)["outcome"] == "answered"


@pytest.mark.parametrize("name", PACKERS)
def test_a_body_that_is_cut_short_or_unpacks_past_the_limit_is_refused(lite, name):
    packed = PACKERS[name](BODY)
    for size in range(1, len(packed), 23):
        assert f"{name}" in post(lite, packed[:size], name).json()["message"]
    assert post(lite, PACKERS[name](bytes(2**26 + 1)), name).status_code == 413
