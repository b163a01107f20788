"""Direct, slow implementations of the definitions, against which the fast paths are checked."""
