tags: [edit, feature]
