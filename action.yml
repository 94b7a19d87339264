name: hexdlt diff
description: Tells which Hex apps a pull request breaks, and in which it changes the numbers.
branding:
  icon: git-pull-request
  color: purple

inputs:
  folder:
    description: The folder that is compared.
    default: .
  paths:
    description: The files and folders that hold its readers, one on each line. If this is empty, the store is used.
    default: .
  config:
    description: The settings file. The default is hexdlt.yaml, if there is one.
    default: ""
  fail-on:
    description: What fails the step besides a break. It takes unchecked, affected or both.
    default: ""
  base:
    description: The revision or folder to compare with. The default is what the pull request or the push builds on.
    default: ""
  working-directory:
    description: The folder that the other inputs are relative to.
    default: .
  comment:
    description: When to comment. It is always, never, or changes, which starts no comment until there is news.
    default: changes
  name:
    description: Tells the comments apart when a pull request is checked more than once. The default is the folder.
    default: ""
  annotate:
    description: Whether to mark the lines that cause harm.
    default: "true"
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  author:
    description: The login under which that token writes. No other's comment is edited.
    default: github-actions[bot]
  install:
    description: Whether to install hexdlt. If this is false, the one on PATH is run.
    default: "true"
  python:
    description: The Python, 3.11 or newer, with which to install it.
    default: python3

outputs:
  result:
    description: It is passed, failed, or error if the versions could not be compared.
    value: ${{ steps.diff.outputs.result }}
  breaks:
    description: How many datasets and cells break.
    value: ${{ steps.diff.outputs.breaks }}
  affected:
    description: How many still run, but give other numbers.
    value: ${{ steps.diff.outputs.affected }}
  unchecked:
    description: How many places could not be checked.
    value: ${{ steps.diff.outputs.unchecked }}
  json-file:
    description: The path of a file with the whole comparison.
    value: ${{ steps.diff.outputs.json-file }}
  markdown-file:
    description: The path of a file with the comment.
    value: ${{ steps.diff.outputs.markdown-file }}
  comment-url:
    description: The address of the comment, if one was written.
    value: ${{ steps.diff.outputs.comment-url }}

runs:
  using: composite
  steps:
    - id: install
      if: inputs.install != 'false'
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        # One environment for each version of the action, which later uses in the job share.
        venv="$RUNNER_TEMP/hexdlt-$(cksum <<<"$GITHUB_ACTION_PATH" | cut -d ' ' -f 1)"
        if [ ! -x "$venv/bin/hexdlt" ]; then
          # Without -I, Python would import a venv.py of the pull request's.
          "$PYTHON" -I -m venv "$venv"
          "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile \
            --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
        fi
        echo "program=$venv/bin/hexdlt" >>"$GITHUB_OUTPUT"
    - id: diff
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        INPUT_FOLDER: ${{ inputs.folder }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_ANNOTATE: ${{ inputs.annotate }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_AUTHOR: ${{ inputs.author }}
      run: |
        "${PROGRAM:-hexdlt}" github-action
