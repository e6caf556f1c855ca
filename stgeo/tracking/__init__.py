"""Which outline continues which."""
