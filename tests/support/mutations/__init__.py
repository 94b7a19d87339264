"""Generated pipelines and edits to them, whose real effect is found by running both versions in DuckDB."""
