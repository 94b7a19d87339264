"""Front ends that turn SQL, Python, PySpark and pandas into relations. None of them runs the code that it reads."""
