"""What a visitor's key allows, so that a page offers nothing else."""

from starlette.requests import Request

from tidegauge.access.keys import KeyScope


def may(request: Request, scope: str) -> bool:
    """Whether this visitor may do what needs `scope`. An open service has no keys to ask."""
    if not hasattr(request.state, "key"):  # The guard turned them away.
        return False
    key = request.state.key
    return key is None or bool(key.scope.allows(KeyScope(scope)))
