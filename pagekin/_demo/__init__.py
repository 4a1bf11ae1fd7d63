"""A small generated web, and the whole job run on it."""
