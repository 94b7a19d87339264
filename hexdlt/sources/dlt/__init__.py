"""DLT pipelines as a source kind: parses a pipeline's SQL and Python, and traces the lineage of its datasets."""
