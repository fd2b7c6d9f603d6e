"""Errors that a user can act on. Their text is the whole message: no traceback is shown."""


class AuditError(Exception):
    """Something is wrong with the user's input or surroundings."""


class UsageError(AuditError):
    """The command or the study file asks for something that cannot be done (exit status 2)."""


class SourceError(AuditError):
    """An input file cannot be used; preflight blocks its event (exit status 3)."""
