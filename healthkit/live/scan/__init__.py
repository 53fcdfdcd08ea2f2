"""Finds everything that is wrong, by root cause: once, or for as long as a `Monitor` runs."""
