# The paths of the OpenAPI document that the provider leaves out, and why.
