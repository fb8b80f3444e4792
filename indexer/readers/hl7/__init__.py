"""HL7 v2 message files."""
