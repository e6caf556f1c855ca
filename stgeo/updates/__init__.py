"""Adding new, late and corrected outlines to a result, and telling what they changed."""
