"""Writes objects to the cluster, or dry-runs them."""
