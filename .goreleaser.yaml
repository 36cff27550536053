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
  - &build
    id: linux
    goos: [linux]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X paircheck/internal/base/version.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - {<<: *build, id: darwin, goos: [darwin]}

archives:
  - &archive
    id: linux
    ids: [linux]
    formats: [tar.gz]
    wrap_in_directory: true
    builds_info: &owner {owner: root, group: root, mtime: "{{ .CommitDate }}"}
    files:
      - &top {src: "{LICENSE,README.md,Dockerfile,.dockerignore}", info: *owner}
      - &devcontainer {src: .devcontainer, info: *owner}
      - &docs {src: docs, info: *owner}
      - &completions {src: "completions/*", info: *owner}
      - &schemas {src: "internal/study/*.schema.json", dst: schema, strip_parent: true, info: *owner}
  - <<: *archive
    id: darwin
    ids: [darwin]
    files:
      - *top
      - *devcontainer
      - *docs
      - *completions
      - *schemas
      # The image needs the Linux program.
      - {src: "dist/linux_linux_{{ .Arch }}*/paircheck", dst: linux, strip_parent: true, info: *owner}

checksum:
  name_template: checksums.txt

# The project has no hosting address, so nothing is uploaded.
release:
  disable: true
changelog:
  disable: true
