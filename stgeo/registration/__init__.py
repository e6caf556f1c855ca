"""One file per method behind one interface. Knows no CRS, time or file."""
