"""Keeps an app's record and its lock in the cluster."""
