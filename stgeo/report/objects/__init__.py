"""The report on a `Result`."""
