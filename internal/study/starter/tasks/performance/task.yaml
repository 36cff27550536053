tags: [edit, performance]
