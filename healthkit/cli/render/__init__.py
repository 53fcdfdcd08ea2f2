"""Turns results into text for terminals, logs and programs."""
