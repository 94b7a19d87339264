"""Reads pipelines, their runs and Unity Catalog's tables from a live Databricks workspace."""
