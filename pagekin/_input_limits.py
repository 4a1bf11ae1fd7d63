"""The most that users may give us: each far above what they really bring. docs/inputs.md lists them."""

LONGEST_ARGUMENT = 50_000  # characters of a query, an address, a pattern or any other text
LONGEST_NAME = 8192  # characters of an imported URL, id or label; web servers stop there too
LONGEST_JSON_LINE = 64 << 20  # characters, enough for the largest page with its escapes
LARGEST_TEXT_FILE = 256 << 20  # characters of a file that is read whole
LARGEST_VECTOR_FILE = 2 << 30
LARGEST_CONFIG_FILE = 1 << 20
LARGEST_RULES_FILE = 16 << 20
LARGEST_COOKIE_FILE = 64 << 20
LARGEST_NUMBER = 2**63 - 1  # what SQLite and numpy can hold
MOST_JOBS = 100_000
