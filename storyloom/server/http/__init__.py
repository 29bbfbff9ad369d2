"""What all routes share: access, replies, caching and OpenAPI."""
