tags: [edit, caching]
