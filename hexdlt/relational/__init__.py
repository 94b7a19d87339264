"""Relations, and the operators (join, union, pivot) that the SQL, PySpark and pandas front ends share."""
