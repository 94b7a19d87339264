"""The store: what each stage made of each project and pipeline."""
