"""The figures of the Restore pages and commands."""
