"""Finds the cluster's address and our credentials, by kubectl's rules."""
