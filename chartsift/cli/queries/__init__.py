"""Commands that ask about cohorts and patients."""
