"""Exit statuses. A signal gives 128 plus its number."""

SOLVED, NO_SOLUTION, BAD_INPUT = 0, 1, 2
