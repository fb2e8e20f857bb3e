"""What a real service works out once and keeps, kept here from one test's service to the next."""


class _Statements(dict):
    """Compiled SQL, without its values. SQLAlchemy's key begins with one engine's own dialect."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


_statements, _routes = _Statements(), []


def with_shared_statements(database):
    for engine in (database.engine, database._writing):
        engine.update_execution_options(compiled_cache=_statements)
    return database


def with_shared_routes(app):
    """FastAPI builds a route's validators at its first request. Routes hold no state of an app."""
    if not _routes:
        _routes.extend(app.routes)
    app.router.routes[:] = _routes
    return app
