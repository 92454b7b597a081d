"""Exploration bonuses and reward scalers."""
