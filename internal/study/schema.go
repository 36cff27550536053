package study

import _ "embed" // for the schemas

// StudySchema is the schema of study.yaml.
//
//go:embed study.schema.json
var StudySchema string

// TaskSchema is the schema of task.yaml.
//
//go:embed task.schema.json
var TaskSchema string
