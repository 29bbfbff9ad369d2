"""Link stories into topics."""
