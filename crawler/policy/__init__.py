"""Decisions, with no I/O: scope, robots.txt, traps and politeness."""
