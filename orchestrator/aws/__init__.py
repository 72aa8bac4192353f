"""Each conversation with AWS, under one retry policy."""
