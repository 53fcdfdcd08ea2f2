"""Plans, gates and runs a sync."""
