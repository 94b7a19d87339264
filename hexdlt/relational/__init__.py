"""The relation, and the operators by which SQL, PySpark and pandas make one from others."""
