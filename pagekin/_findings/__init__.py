"""What is wrong with the stored pages, as one stream of rows for the report and for export."""
