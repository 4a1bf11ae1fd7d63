"""`fields` and `extract`: from a workspace to rules, and from rules to rows."""
