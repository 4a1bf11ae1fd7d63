"""URLs in, stored pages out. Private to pagekin."""
