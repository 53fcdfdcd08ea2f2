"""Runs Argo CD's dialect of Lua in a sandbox."""
