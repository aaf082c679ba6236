"""A relay in front of Anthropic's Messages API, which adds notes for editors that have no hooks."""
