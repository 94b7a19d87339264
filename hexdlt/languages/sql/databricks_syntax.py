"""What SQL and Python both need to know of Databricks."""

import re

PARAMETER = re.compile(r"\$\{\s*([^{}\s]+)\s*\}")
"""`${key}`, which is replaced as text before the SQL is read."""

TIME_WINDOWS = ("window", "session_window")
"""Functions that give a struct named after themselves."""
TIME_WINDOW_TYPE = "STRUCT<start: TIMESTAMP, end: TIMESTAMP>"

CHANGE_FEED_COLUMNS = {"_change_type": "STRING", "_commit_version": "BIGINT", "_commit_timestamp": "TIMESTAMP"}
"""What a table's change feed has beyond the table's own columns."""

HISTORY_COLUMNS = ("__START_AT", "__END_AT")
"""What a table gains by being stored as SCD type 2."""
