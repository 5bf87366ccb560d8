"""Errors that are expected. Each message says what happened and what to do next, and is shown without a traceback."""


class RetinueError(Exception):
    """The base of every error that Retinue explains."""


class UsageError(RetinueError):
    """The command, its input or the settings are wrong."""


class StorageError(RetinueError):
    """The database is full, locked, damaged or from a newer Retinue. What it already held is kept."""


class ToolError(RetinueError):
    """A tool could not do what was asked. The message goes back to the model, and the run goes on."""


class BusyError(UsageError):
    """There is no room for this now. The same request can work later."""
