"""Bytes in, one parsed Page out: links, metadata, structure and text blocks."""
