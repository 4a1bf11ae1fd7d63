"""A site over time: runs, the differences between them, and giving back the space of old copies."""
