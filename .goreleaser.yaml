# Builds the release archives into dist/. See docs/install.md.
version: 2
project_name: paircheck

before:
  hooks:
    - sh -ec 'mkdir -p completions; for shell in bash zsh fish; do go run -trimpath . completion $shell > completions/paircheck.$shell; done'

env:
  # A static program also runs as the first process of any task's container.
  - CGO_ENABLED=0

builds:
  - goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X paircheck/internal/base/version.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    builds_info: &owner {owner: root, group: root, mtime: "{{ .CommitDate }}"}
    files:
      - {src: LICENSE, info: *owner}
      - {src: README.md, info: *owner}
      - {src: docs, info: *owner}
      - {src: "completions/*", info: *owner}
      - {src: "internal/study/*.schema.json", dst: schema, strip_parent: true, info: *owner}

checksum:
  name_template: checksums.txt

# The project has no hosting address, so nothing is uploaded.
release:
  disable: true
changelog:
  disable: true
