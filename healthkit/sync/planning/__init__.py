"""Turns manifests into ordered steps. Does no I/O."""
