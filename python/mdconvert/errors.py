"""What goes wrong, with the C library's messages."""


class Error(Exception):
    """The base of this package's errors."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class NotFoundError(Error, LookupError):
    """A file, a device or a rewrite is not there."""


class InvalidError(Error, ValueError):
    """The input breaks its format's rules."""


class UnsupportedError(Error):
    """The input may be valid, and mdconvert cannot handle it."""


class LimitError(Error):
    """The input passes a stated limit."""


class MismatchError(Error):
    """Two results that should agree do not."""


class UsageError(Error, ValueError):
    """The call or its options are wrong."""


class ModelWarning(UserWarning):
    """Something doubtful in a model, or a node that its device has declined."""
