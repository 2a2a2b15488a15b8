"""Running text cut into sentences, tokens and words."""
