"""FreeStyle Libre glucose readings, from LibreView exports."""
