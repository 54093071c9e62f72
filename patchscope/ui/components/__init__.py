"""Text, figures and controls that any page can use."""
