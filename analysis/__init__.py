"""Arrays in, labels out. Private to pagekin."""
