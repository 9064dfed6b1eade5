"""`AssortmentBandit`."""
