"""What in one patient's history bears on a diagnosis."""
