"""The dock for rates along transects."""
