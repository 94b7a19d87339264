"""The DLT front end: from a pipeline's source to the lineage of its datasets."""
