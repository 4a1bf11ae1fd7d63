"""The loop: the scheduler, the CrawlJobs and the writer."""
