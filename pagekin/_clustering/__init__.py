"""Clustering a workspace or a file of vectors, and describing, storing and reusing the result."""
