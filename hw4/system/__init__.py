"""Plumbing: errors, files, compilation and threads. It knows nothing of language."""
