"""From a folder of files to ranked answers.

Each package uses only those before it: workspace, languages, parsing, embedding, index, then search and graph.
`snapshot.py` joins them for the API. The other loose modules are plumbing that any layer may import.
"""
