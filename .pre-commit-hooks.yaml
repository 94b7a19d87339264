- id: hexdlt-diff
  name: hexdlt diff
  description: Stops a commit that breaks a dataset or a Hex app, and tells whose numbers it changes.
  entry: hexdlt pre-commit
  args: [.]
  language: python
  pass_filenames: false
  # pre-commit matches no deleted file, and a deletion can break most.
  always_run: true
  # Changed numbers do not fail the hook, and would otherwise not be shown.
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
