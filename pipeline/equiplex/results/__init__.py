"""Table schemas, the result folder and provenance."""
