"""What any process needs: workers, a limit on heavy work, logs and memory."""
