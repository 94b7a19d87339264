"""A model of PySpark that tracks where each column comes from. Dataframes are plans, resolved only on demand."""
