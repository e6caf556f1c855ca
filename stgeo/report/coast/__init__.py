"""The report on `Rates`."""
