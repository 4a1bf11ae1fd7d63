"""The workspace on disk. docs/workspace-format.md describes the files and the order of writes."""
