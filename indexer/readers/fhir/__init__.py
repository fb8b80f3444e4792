"""FHIR R4 bulk exports and bundles."""
