"""Diagnosis of rolling-element bearings from their vibration."""
