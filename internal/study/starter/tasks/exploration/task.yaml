tags: [read, navigation]
