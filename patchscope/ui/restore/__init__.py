"""What the four Restore pages share."""
