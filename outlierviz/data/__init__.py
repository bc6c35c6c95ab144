"""Image files, tables and data sets."""
