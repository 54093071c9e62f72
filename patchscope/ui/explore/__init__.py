"""What the five Explore pages share."""
