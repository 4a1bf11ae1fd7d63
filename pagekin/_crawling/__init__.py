"""`crawl` and `status`: from what a user types to the crawler, and back to sentences."""
