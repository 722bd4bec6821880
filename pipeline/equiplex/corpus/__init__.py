"""Sources, normalisation, word segmentation and sampling."""
