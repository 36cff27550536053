tags: [read, long-output]
