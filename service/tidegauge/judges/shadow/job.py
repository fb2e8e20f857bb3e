"""The judges of the settings, and one round of each: sample, then score."""

from functools import partial
from random import Random

from sqlalchemy import Connection, select

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.config.section import secret
from tidegauge.errors import InputError
from tidegauge.judges.judge import Judge, Scorer, version_of
from tidegauge.judges.llm import Model
from tidegauge.judges.shadow import judgements, sampling, versions
from tidegauge.judges.shadow.cases import reviewed
from tidegauge.judges.shadow.scoring import Scoring
from tidegauge.judges.shadow.versions import Version
from tidegauge.ledger.catalog import resolve_environment
from tidegauge.ledger.totals import Scope
from tidegauge.revisits.revisit import items_of
from tidegauge.store.database import Database


def scorer_for(settings: Settings, name: str) -> Scorer:
    judge = settings.judge(name)
    if judge.api_key_env:
        secret(judge.api_key_env)
    if judge.metric is None:
        return Judge(judge)
    from tidegauge.judges.induction.metric import Metric, Saved  # Few services need the bank.

    saved = Saved.read(judge.metric)
    lacking = [
        t.name for t in saved.metrics if t.source == "precomputed" or t.card.needs_references
    ]
    if lacking:
        detail = f"judges.{name}: live traffic has no references or scores for {', '.join(lacking)}"
        raise InputError(detail, "invalid_settings")
    return Metric(saved, Model(judge) if judge.model else None, judge.own_metrics)


class Shadow:
    """One judge at work on one app's traffic."""

    def __init__(
        self, database: Database, settings: Settings, clock: Clock, name: str, scorer: Scorer
    ) -> None:
        self._database, self._settings, self._clock = database, settings, clock
        self._own, self._scorer, self.rng = settings.judges[name], scorer, Random()
        app, rate = self._own.app or "", self._own.sample_rate
        self.version = Version(name, version_of(scorer), app, rate, scorer.card, clock())
        database.transact(partial(versions.enrol, version=self.version))

    def run(self) -> None:
        with self._database.read() as connection:
            app = self.version.app
            scope = Scope(app, resolve_environment(connection, app, self._own.environment))
        self._choose(scope)
        Scoring(self._database, self._settings, self._clock, self.version, self._scorer).run()

    def _choose(self, scope: Scope) -> None:
        of, now = self.version, self._clock()
        with self._database.read() as connection:
            choice = sampling.choose(connection, of, scope, self._budget(connection), self.rng, now)
            drawn = [
                item.trace_id
                for revisit in connection.execute(
                    select(reviewed(scope.app, scope.environment))
                ).all()
                for item in items_of(connection, revisit.id)
                if not item.is_erased
            ]
            unjudged = judgements.unknown(connection, of, drawn)
        if choice:
            self._database.transact(lambda db: sampling.keep(db, of, scope, choice, now))
        if unjudged:
            self._database.transact(lambda db: judgements.enqueue(db, of, unjudged, now))

    def _budget(self, connection: Connection) -> sampling.Budget:
        each = self._scorer.calls_each or 1e-9  # What makes no call has no limit.
        spent = judgements.calls_today(connection, self.version.judge, self._clock())
        left = (self._own.daily_calls - spent) / each - judgements.pending(connection, self.version)
        return sampling.Budget(self._own.daily_calls / each, left)
