(jsx_opening_element name: (_) @of) @call
(jsx_self_closing_element name: (_) @of) @call
((jsx_opening_element name: (identifier) @label) (#match? @label "^[a-z]"))
((jsx_self_closing_element name: (identifier) @label) (#match? @label "^[a-z]"))
(jsx_attribute . (property_identifier) @label)
(jsx_expression . (_) @passed)
