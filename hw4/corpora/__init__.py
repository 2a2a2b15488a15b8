"""Sentences as columns of integers: their spelling, their files and their folds."""
