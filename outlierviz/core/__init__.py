"""What every layer needs: errors, parameters, threads and the cache."""
