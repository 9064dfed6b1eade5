"""Bayesian linear, logistic and softmax regression."""
