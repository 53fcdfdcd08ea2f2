"""The healthkit command."""
