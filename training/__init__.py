"""Training and evaluation for chinchon_env. Networks and training need the extra `[train]`."""

from typing import Any

import lazy_loader

# The names in `__init__.pyi` are imported at first use, so that the command line starts at once.
_import, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        return _import(name)
    from chinchon_env.optional import explain_missing_library

    with explain_missing_library():
        return _import(name)
