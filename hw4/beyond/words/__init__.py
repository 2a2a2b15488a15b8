"""What the presets predict of each word: tags, morphological features and lemmas."""
