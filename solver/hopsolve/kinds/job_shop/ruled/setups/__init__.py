"""The fast polish for shops whose goal is the makespan, and whose only rules are setups, waits and floors."""
