"""Converts, reviews, migrates and runs models. Every rewrite has a reason, and can be undone.

Keyword options are those of the command line, with underscores for dashes.
"""

from ._library import Option, version
from .errors import (
    Error,
    FileError,
    InvalidError,
    LimitError,
    MismatchError,
    ModelWarning,
    NotFoundError,
    UnsupportedError,
    UsageError,
)
from .migration import MigrationError, migrate
from .model import Model, Session, convert, load
from .records import Node, Report, Rewrite, Value

__version__ = version()

__all__ = [
    "Error",
    "FileError",
    "InvalidError",
    "LimitError",
    "MigrationError",
    "MismatchError",
    "Model",
    "ModelWarning",
    "Node",
    "NotFoundError",
    "Option",
    "Report",
    "Rewrite",
    "Session",
    "UnsupportedError",
    "UsageError",
    "Value",
    "convert",
    "load",
    "migrate",
]
