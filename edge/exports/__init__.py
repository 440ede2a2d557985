"""A log as CSV, EDF, FHIR or a training table."""
