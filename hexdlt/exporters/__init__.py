"""The graph, written out for programs and for people."""
