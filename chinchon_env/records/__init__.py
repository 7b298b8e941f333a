"""Files of episodes, one a line: writing them, and reading them back through the engine."""

from .files import Episode, RecordError, RecordWriter, read_episodes, read_records
from .format import Record

__all__ = ["Episode", "Record", "RecordError", "RecordWriter", "read_episodes", "read_records"]
