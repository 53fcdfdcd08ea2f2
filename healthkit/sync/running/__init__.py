"""Carries out the engine's actions on a cluster."""
