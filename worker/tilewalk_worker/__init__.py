"""Claim a shard, run it and save it: in threads of the API, or under Celery."""
