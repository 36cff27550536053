tags: [read, review]
