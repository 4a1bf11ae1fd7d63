"""The trained model that says how likely each line of a page is to be its main text."""
