"""Classifying embedded bags, with calibrated probabilities and exact evidence."""
