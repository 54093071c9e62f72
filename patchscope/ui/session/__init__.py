"""What the server holds and runs for one visitor."""
