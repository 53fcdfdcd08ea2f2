"""Decides what a sync does next. Does no I/O: it yields actions and is sent their results."""
