"""The replicated studies, each as one call, for the chapters that build on their results."""
