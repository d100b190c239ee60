"""The `hopsolve` command."""
