"""Pages in, tables out: a template's fields, the items of a list, and HTML tables."""
