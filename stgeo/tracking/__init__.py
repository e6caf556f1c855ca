"""Which outline continues which; splits and merges."""
