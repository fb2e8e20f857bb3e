import hashlib

import zstandard

from tidegauge.traces.boilerplate import BOILERPLATE
from tidegauge.traces.packing import Encoding, Fragment, pack

SENT = b'{"app":"desk","steps":[{"layer":"retrieval","query":"pets","documents":[{"id":"a"}]}]}'


def test_the_dictionary_that_stored_fragments_point_into_never_changes():
    assert hashlib.sha256(BOILERPLATE).hexdigest()[:16] == "42ff50d5ce5ead8a"


def test_a_fragment_opens_whether_or_not_it_was_packed_with_the_dictionary():
    earlier, now = zstandard.compress(SENT), pack(SENT)
    assert len(now) < len(earlier)
    assert {Fragment("a", 0, Encoding.NATIVE, each).unpack() for each in (earlier, now)} == {SENT}
