"""PostgreSQL, the store that replicas share."""
