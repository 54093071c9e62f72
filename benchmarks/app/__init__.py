"""The pages, the commands and the reading of files."""
