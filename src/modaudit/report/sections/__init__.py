"""The builders of the report's sections. `report.outputs` lists them in order."""
