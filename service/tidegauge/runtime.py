"""The parts of one running service, as its routes, gauges and jobs share them."""

from tidegauge.clock import Clock, system_clock
from tidegauge.config import Settings
from tidegauge.health import Health
from tidegauge.ingest.recorder import NativeRecorder
from tidegauge.store.database import Database
from tidegauge.store.writer import Writer


class Runtime:
    def __init__(self, settings: Settings, database: Database, clock: Clock = system_clock) -> None:
        self.settings, self.database, self.clock = settings, database, clock
        self.health = Health()
        self.writer = Writer(database, self.health.commit_seconds.observe)
        self.health.queue_depth.set_function(lambda: self.writer.depth)
        self.native = NativeRecorder(settings, clock)

    def close(self) -> None:
        self.writer.close()
        self.database.close()
