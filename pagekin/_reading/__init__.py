"""Pages as Python objects: stored ones, loose ones, and those of a crawl under way."""
