"""Measures the bundled checks against a corpus of labelled objects: `scripts/conformance CORPUS_FOLDER`."""
