"""What functions and operators do, for SQL and PySpark alike: which aggregate, which mask, and what type they give."""
