"""`cardioedge analyze`: recordings through the live pipeline, into tables and a report."""
