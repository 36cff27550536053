tags: [edit, multi-file]
