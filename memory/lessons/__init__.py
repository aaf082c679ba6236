"""Learning from what an agent runs: episodes, and the arcs from a failure to the success that followed."""
