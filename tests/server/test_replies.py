import asyncio

import pytest

from tidegauge.server.replies import _HeadHolding

HEAD = b"HTTP/1.1 200 OK\r\n\r\n"


class Wire(list):
    is_closed = False
    write = list.append

    def close(self):
        self.is_closed = True

    def is_closing(self):
        return self.is_closed


def sent(*writes, closing=False):
    async def reply():
        transport = _HeadHolding(wire, asyncio.get_running_loop())
        for each in writes:
            transport.write(each)
        if closing:
            transport.close()
        await asyncio.sleep(0)

    wire = Wire()
    asyncio.run(reply())
    return wire


def test_a_head_goes_with_the_first_part_of_its_body():
    assert sent(HEAD, b"one", b"two") == [HEAD + b"one", b"two"]


@pytest.mark.parametrize("closing", [False, True])
def test_a_head_without_a_body_is_still_sent(closing):
    assert sent(HEAD, closing=closing) == [HEAD]


def test_a_sender_that_waits_for_leave_to_go_on_gets_it_at_once():
    leave = b"HTTP/1.1 100 Continue\r\n\r\n"
    assert sent(leave, HEAD, b"body") == [leave, HEAD + b"body"]
