"""Re-evaluation as a SageMaker pipeline."""
