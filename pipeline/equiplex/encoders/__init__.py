"""Text to vectors. `catalog` and `static` import without torch."""
