"""Finding entities by their words, vectors and names."""
