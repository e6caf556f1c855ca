"""The report: one HTML page that holds all its own data, style and script."""
