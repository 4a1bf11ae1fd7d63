"""Pages into a workspace from files, and out of it into files."""
