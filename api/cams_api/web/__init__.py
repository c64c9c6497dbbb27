"""The web app: static files that call the API like any other client."""
