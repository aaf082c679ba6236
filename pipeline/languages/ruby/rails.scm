(call !receiver method: (identifier) @verb arguments: (_)? @arguments block: (_)? @block)
