"""Tagging from left to right, and Ratnaparkhi's tagger."""
