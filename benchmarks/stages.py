"""The processor time that one trace takes in each stage of ingest, in one thread, on SQLite.

python benchmarks/stages.py [--traces 20000] [--data FOLDER]
"""

import argparse
import gc
import pickle
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial, wraps
from pathlib import Path
from unittest.mock import patch

from load import Post, Simulated
from real_load import RealRag, agent_runs

from tidegauge.clock import system_clock
from tidegauge.config import Settings
from tidegauge.ingest import arrivals
from tidegauge.ingest.assembler import Assembler
from tidegauge.ingest.checking import CheckingAhead
from tidegauge.ingest.preparing import prepare
from tidegauge.ledger import text_index
from tidegauge.otlp.encodings import PROTOBUF
from tidegauge.store.migrations import open_database
from tidegauge.traces.packing import Encoding

STAGES = ("decode", "assemble", "assess", "pack", "hand over", "commit", "index")
# The stages that happen inside another: that one, and the function to time.
WITHIN = {
    "assemble": ("decode", arrivals, "read_each"),
    "assess": ("decode", CheckingAhead, "check_waiting"),
    "pack": ("decode", arrivals, "pack"),
    "index": ("commit", text_index, "add"),
}


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = Counter[str]()

    def timed(self, stage: str, function):
        @wraps(function)
        def timing(*arguments):
            began = time.thread_time()
            result = function(*arguments)
            self.seconds[stage] += time.thread_time() - began
            return result

        return timing

    @contextmanager
    def inside(self, stage: str) -> Iterator[None]:
        _, owner, name = WITHIN[stage]
        with patch.object(owner, name, self.timed(stage, getattr(owner, name))):
            yield


def microseconds(posts: Sequence[Post]) -> dict[str, float]:
    settings, watch = Settings(), Stopwatch()
    assembler = Assembler(settings, system_clock)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(open_database(f"{folder}/stages.db")) as database,
        watch.inside("assemble"),
        watch.inside("assess"),
        watch.inside("pack"),
        watch.inside("index"),
    ):
        for number, post in enumerate(posts):
            job = partial(arrivals.read_export, post.body, PROTOBUF, Encoding.SPANS, system_clock())
            [(read, _)] = watch.timed("decode", prepare)([job], pickle.dumps(settings))
            read = watch.timed("hand over", lambda sent: pickle.loads(pickle.dumps(sent)))(read)
            watch.timed("commit", database.transact)(partial(assembler.record, arrivals=read))
            if not number:  # It paid for the imports.
                watch.seconds.clear()
    for stage, (outer, *_) in WITHIN.items():
        watch.seconds[outer] -= watch.seconds[stage]
    traces = sum(post.traces for post in posts[1:])
    return {stage: watch.seconds[stage] / traces * 1e6 for stage in STAGES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--traces", type=int, default=20_000)
    parser.add_argument("--data", type=Path, help="the folder of rag_mtrag.jsonl, for real sizes")
    given = parser.parse_args()
    gc.set_threshold(20_000)  # As the service has it.
    loads = {"Simulated RAG": Simulated().batches(given.traces)}
    if given.data:
        loads["MTRAG's texts"] = RealRag(given.data).batches(given.traces // 4)
        loads["Recorded agent runs"] = agent_runs(given.traces // 4)
    print("| µs a trace |", *(f"{each.capitalize()} |" for each in (*STAGES, "all")))
    print("|---" * (len(STAGES) + 2) + "|")
    for name, posts in loads.items():
        spent = list(microseconds(list(posts)).values())
        print(f"| {name} |", *(f"{each:,.0f} |" for each in (*spent, sum(spent))), flush=True)


if __name__ == "__main__":
    main()
