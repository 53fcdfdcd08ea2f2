"""Performs the engine's actions on a cluster."""
