"""The name that the first release's examples import, for programs that began as copies of them."""

from .optional import explain_missing_library as extras_explained

__all__ = ["extras_explained"]
