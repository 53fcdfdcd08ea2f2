"""Writes objects to the cluster, or has the server try them."""
