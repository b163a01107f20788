"""Runs a `Processor` over inputs in resumable shards, locally or on a Dask cluster."""
