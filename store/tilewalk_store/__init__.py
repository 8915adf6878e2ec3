"""The database: tables, queries and the queue."""
