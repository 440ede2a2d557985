"""What a researcher sees and changes in a collector's data directory."""
