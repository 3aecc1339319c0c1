"""The model's tolerances, and the sizes past which input is refused."""

TOLERANCE = 1e-9  # relative, on every capacity and deadline
DECIMALS = 9  # times and path delays are rounded to this before they are compared
OPTIMAL_GAP = 1e-6

MAX_NODES = 10_000
MAX_LINKS = 500_000
MAX_VNFS = 1_000
MAX_REQUESTS = 2_000_000
MAX_CHAIN = 64  # functions, those in groups included
MAX_GROUP = 12
MAX_PATHS = 64
MAX_COLUMNS = 1_000
MAX_HEADER_ROW = 50
MAX_FILE_BYTES = 2**30
MAX_NESTING = 32
