"""What a page says: its main text, apart from what its template repeats, and Markdown."""
