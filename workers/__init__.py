"""When things run: supervisor, watcher, queue and jobs."""
