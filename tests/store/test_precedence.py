import threading

from tidegauge.store.precedence import Precedence


def test_ingest_waits_for_a_read_to_end(monkeypatch):
    monkeypatch.setattr("tidegauge.store.precedence._LONGEST_PAUSE", 60)
    precedence = Precedence()
    ingest = threading.Thread(target=precedence.give_way)
    with precedence.taken():
        ingest.start()
        ingest.join(0.05)
        assert ingest.is_alive()
    ingest.join()


def test_a_read_that_never_ends_does_not_stop_ingest(monkeypatch):
    monkeypatch.setattr("tidegauge.store.precedence._LONGEST_PAUSE", 0.01)
    precedence = Precedence()
    ingest = threading.Thread(target=lambda: [precedence.give_way() for _ in range(100)])
    with precedence.taken():
        ingest.start()
        ingest.join(30)
        assert not ingest.is_alive()
