"""Commands that fit the models to a site."""
