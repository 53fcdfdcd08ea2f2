"""Checks for the kinds that ship with Kubernetes."""
