"""From a caller's data to what methods start from: units, bands, spectra and a first estimate."""
