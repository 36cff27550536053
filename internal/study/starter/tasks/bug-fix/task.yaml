tags: [edit, debugging]
