api: vectr run api
watcher: vectr run watcher
worker: vectr run worker
