"""The parts of running code: its runtime, environment and log, and what the sandbox keeps from it."""
