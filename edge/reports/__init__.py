"""The printable page of `cardioedge report` and `cardioedge analyze`."""
