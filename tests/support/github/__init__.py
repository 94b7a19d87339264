"""Stand-ins for GitHub: its API, a repository, and the runner of a composite action."""
