"""Follows a verdict to its causes."""
