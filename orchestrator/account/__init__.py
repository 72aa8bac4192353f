"""The AWS account: set-up, diagnosis, AWS's own usage figures and clean-up."""
