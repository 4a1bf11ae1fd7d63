"""Asking about the assets and outside links of stored pages, of the web or of a build folder."""
