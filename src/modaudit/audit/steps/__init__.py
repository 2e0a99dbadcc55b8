"""The steps of an audit, each of which adds to a result: slices, findings, adjusting, fitting and discovery."""
