name: paircheck
description: Compare a pull request's coding-agent configuration with its base. It posts a free estimate, or with a key and a budget runs a study and gates on it.

inputs:
  agent:
    description: claude, codex, gemini or opencode. By default the study's, or else claude.
  model:
    description: The agent's model. By default the study's, or else the one that `paircheck init` proposes.
  paths:
    description: Patterns of the files to compare, one a line. They replace the default, which is every agent's usual files.
  api-key:
    description: The provider's key, from a secret. It needs a budget.
  budget:
    description: The dollars that one run of this step may spend. With it, the job fails unless the requirement is met.
  require:
    description: no-harm (the default), adopt, saving or no-worse.
  tasks:
    description: A folder of tasks, read from the base. By default the study's, or else tasks are made from the base.
  study:
    description: A study, read from the base, for its tasks, limits, analysis and the settings of its control.
  base-url:
    description: The provider's address, if it is not the vendor's.
  comment:
    description: false keeps the result in the job summary alone.
    default: "true"

outputs:
  decision:
    description: unchanged, estimated, adopt, reject, drop, undecided, or none if the comparison did not finish.
    value: ${{ steps.publish.outputs.decision || 'none' }}
  report:
    description: The path of the result, in Markdown.
    value: ${{ steps.publish.outputs.report }}
  evidence:
    description: The path of the paid run's bundle, which is also uploaded as an artifact. It is empty if no study began.
    value: ${{ steps.publish.outputs.evidence }}

# No expression stands in a script: users' text reaches one only as a variable. The steps' logic is in action/.
runs:
  using: composite
  steps:
    - name: Look for Go
      id: tools
      shell: bash
      env: {GOFLAGS: -mod=readonly, GOTOOLCHAIN: auto, GOWORK: "off"}
      run: |
        if [ "$RUNNER_OS" != Linux ]; then
          echo "::error title=paircheck::Only Linux can isolate the agent. Use runs-on: ubuntu-latest."
          exit 1
        fi
        echo "folder=$(mktemp -d "$RUNNER_TEMP/paircheck-XXXXXXXX")" >>"$GITHUB_OUTPUT"
        # Any Go from 1.21 on fetches the version that paircheck needs, and leaves the job's own as it is.
        if ! go -C "$GITHUB_ACTION_PATH" list -m >/dev/null 2>&1; then
          echo "go=missing" >>"$GITHUB_OUTPUT"
        fi

    - name: Install Go
      if: steps.tools.outputs.go == 'missing'
      uses: actions/setup-go@v7
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build paircheck
      id: build
      shell: bash
      env:
        FOLDER: ${{ steps.tools.outputs.folder }}
      # The job's own settings for Go are meant for its project.
      run: |
        export CGO_ENABLED=0 GOFLAGS=-mod=readonly GOTOOLCHAIN=auto GOWORK=off GOOS='' GOARCH=''
        go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -o "$FOLDER/" . ./action

    - name: Find what changed
      id: prepare
      shell: bash
      env:
        FOLDER: ${{ steps.tools.outputs.folder }}
        GITHUB_TOKEN: ${{ github.token }}
        HAS_KEY: ${{ inputs.api-key != '' }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_TASKS: ${{ inputs.tasks }}
        INPUT_STUDY: ${{ inputs.study }}
        INPUT_BASE_URL: ${{ inputs.base-url }}
        INPUT_COMMENT: ${{ inputs.comment }}
      run: exec "$FOLDER/action" prepare

    - name: Install bubblewrap
      if: steps.prepare.outputs.changed == 'true'
      shell: bash
      run: |
        as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi; }
        if ! command -v bwrap >/dev/null; then
          as_root apt-get update -qq
          as_root apt-get install -y -qq --no-install-recommends bubblewrap
        fi
        # Ubuntu's AppArmor blocks it. The setting is the whole machine's, so it is changed only on one that is thrown away.
        block=kernel.apparmor_restrict_unprivileged_userns
        if [ "$RUNNER_ENVIRONMENT" = github-hosted ] && ! bwrap --unshare-all --ro-bind / / true 2>/dev/null &&
          [ "$(sysctl -n "$block" 2>/dev/null)" = 1 ]; then
          as_root sysctl -w "$block=0"
        fi

    - name: Install the agent
      if: steps.prepare.outputs.install == 'true'
      shell: bash
      env:
        FOLDER: ${{ steps.tools.outputs.folder }}
      # In its own folder, npm reads no .npmrc of the pull request.
      run: |
        cd "$FOLDER/agent"
        npm install --no-audit --no-fund

    - name: Compare
      if: steps.prepare.outputs.changed == 'true'
      shell: bash
      env:
        FOLDER: ${{ steps.tools.outputs.folder }}
        PAIRCHECK_API_KEY: ${{ inputs.api-key }}
      run: exec "$FOLDER/action" compare

    - name: Publish the result
      id: publish
      if: always() && steps.build.outcome == 'success'
      shell: bash
      env:
        FOLDER: ${{ steps.tools.outputs.folder }}
        GITHUB_TOKEN: ${{ github.token }}
      run: exec "$FOLDER/action" publish

    - name: Keep the evidence
      if: always() && steps.publish.outputs.evidence != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.publish.outputs.artifact }}
        path: ${{ steps.publish.outputs.evidence }}
