"""Choose the days that mattered, the sentences that tell them, and the first reports."""
