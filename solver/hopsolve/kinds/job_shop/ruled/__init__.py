"""Shops with more rules than their jobs, their releases and the makespan."""
