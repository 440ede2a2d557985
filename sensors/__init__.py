"""Chips and recordings to blocks of samples. Knows nothing of storage or the network."""
