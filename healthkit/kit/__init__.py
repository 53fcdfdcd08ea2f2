"""Tools for authors of checks: test, scaffold and export."""
