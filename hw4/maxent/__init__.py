"""The maximum-entropy model at speed, for any task: templates, scoring and training."""
