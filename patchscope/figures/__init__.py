"""Results as pictures and charts, the same on the pages, in downloads and in reports."""
