"""One thin adapter for each format: it checks the header, has a library decode, and reports a `Decoded`."""
