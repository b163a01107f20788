"""The experiments of Xie et al., Sci. Rep. 14:18103 (2024). bench/reproduce.py runs them."""
