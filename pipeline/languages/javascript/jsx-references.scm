(jsx_attribute . (property_identifier) @label)
