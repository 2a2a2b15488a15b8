"""Maximum-entropy tagging and dependency parsing."""
