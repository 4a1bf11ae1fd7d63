"""The words that the rest of the crawler speaks: Target, Response, Visit, Outcome and the options."""
