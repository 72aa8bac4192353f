"""Go or no-go for Amazon Bedrock models, against a criterion signed beforehand."""
