"""The data types that all other packages share: nodes, columns, names and findings. It imports no other package."""
