"""A live Databricks workspace."""
