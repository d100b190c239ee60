"""Exit statuses. A signal gives 128 plus its number."""

SOLVED = 0
NO_SOLUTION = 1
CUT_SHORT = 1
BAD_INPUT = 2
