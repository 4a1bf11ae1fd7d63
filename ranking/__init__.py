"""Text and links in, ordered results out. Private to pagekin."""
