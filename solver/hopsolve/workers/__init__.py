"""Where a server's solves run."""
