"""Searching a workspace, re-ranking outside pages, and measuring rankers."""
