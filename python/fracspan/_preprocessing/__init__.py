"""Pipeline steps, which transform a recording chunk by chunk."""
