"""Compare, report and export. They read only the result folder."""
