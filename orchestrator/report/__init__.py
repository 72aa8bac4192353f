"""A finished run as terminal text, HTML, Markdown, CSV and JUnit XML."""
