"""The Celery worker: claim a shard, call the core, commit."""
