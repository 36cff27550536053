tags: [edit, docs]
