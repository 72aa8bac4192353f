"""S3, IAM, CloudFormation and the rest, served by moto."""
