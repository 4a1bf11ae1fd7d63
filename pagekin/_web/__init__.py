"""The report and the search page, which share their templates and styles."""
