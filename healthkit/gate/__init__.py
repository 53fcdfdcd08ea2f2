"""Decides whether a wave passes, waits or fails. It reads no clock and no cluster."""
