"""Keeps the store and OpenMetadata in step with the sources: discovery, the planner, the stages, and `doctor`."""
