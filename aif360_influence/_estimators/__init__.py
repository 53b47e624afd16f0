"""What users call: repair, the transformers, the sampler, the classifier and the metric."""
