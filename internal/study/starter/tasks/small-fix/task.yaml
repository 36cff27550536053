tags: [edit, small]
