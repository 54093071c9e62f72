"""Matches, regions and defects as the Find page and the command both give them: in words, tables and figures."""
