"""The explorer and the Find page's searches."""
