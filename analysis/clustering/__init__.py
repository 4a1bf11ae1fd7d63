"""Which pages are alike: templates, k-means, DBSCAN and HDBSCAN, with names, selectors and evaluation."""
