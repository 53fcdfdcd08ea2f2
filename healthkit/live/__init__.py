"""Finds out what is going on in a cluster. It changes nothing and prints nothing."""
