"""Crawls that choose their next URL from what earlier pages taught: `--sample` and `--like`."""
