"""A Frontier says what comes next: local, steered or shared."""
