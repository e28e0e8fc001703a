"""Classifiers of whole series: by their nearest neighbours, and by a forest on quantile and wavelet features."""
