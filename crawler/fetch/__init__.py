"""A Fetcher turns a Target into a Response."""
