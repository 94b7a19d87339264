"""Writes lineage out for programs and people: JSON, Markdown, an HTML report, OpenLineage and OpenMetadata."""
