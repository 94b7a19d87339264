"""A model of PySpark. Dataframes are plans, which are resolved to relations only when asked."""
