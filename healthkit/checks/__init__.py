"""Finds the check for a resource and runs it."""
