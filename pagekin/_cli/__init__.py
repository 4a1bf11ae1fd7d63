"""The command line: thin calls into the public API, and all the printing."""
