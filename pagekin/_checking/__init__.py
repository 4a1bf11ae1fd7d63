"""`check`: a gate for CI, on a live site or a build folder."""
