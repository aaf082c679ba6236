"""From a folder of files to ranked answers."""
