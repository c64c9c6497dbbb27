"""Settings, tables, blobs, the job state machine, the Celery app and the reconciler."""
