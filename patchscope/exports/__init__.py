"""Results as files: tables, pictures, reports, and the Python that reproduces them."""
