"""The store: a SQLite or PostgreSQL database that keeps each stage's result for each project and pipeline."""
