"""How a report is drawn: terminal, HTML, Markdown, CSV and JUnit XML."""
