"""evaluation.yaml: its schema, its typed form and the files that it names."""
