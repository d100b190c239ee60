"""The two sides of a solve, which never exchange a solution, and the judgement between them."""
