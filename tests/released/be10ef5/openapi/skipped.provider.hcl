# The paths of the OpenAPI document that the provider leaves out, and why.

# unused: /users: it is no path of a resource
