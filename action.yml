name: Handoff check
description: Verify a pull request with its gates, its new tests on the old code, mutants and more. Needs no model.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: The branch or commit to compare with. By default, the pull request's base.
  kind:
    description: change, refactor, test or chore. By default, from the diff.
  commits:
    description: Check each commit, and not the branch as a whole.
    default: "false"
  review:
    description: Add a model's review. Its key comes from the step's env.
    default: "false"
  mutants:
    description: How long to try mutants. A job can wait longer than a person at a prompt.
    default: 30s
  allow:
    description: Findings to accept, one RULE or RULE:GLOB on each line.
  working-directory:
    description: A folder of the checkout.
    default: .

runs:
  using: composite
  steps:
    - name: Install Handoff and its sandbox
      shell: bash
      working-directory: ${{ github.action_path }}
      run: scripts/action.sh install
    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CHECK_BASE: ${{ inputs.base }}
        CHECK_KIND: ${{ inputs.kind }}
        CHECK_COMMITS: ${{ inputs.commits }}
        CHECK_REVIEW: ${{ inputs.review }}
        CHECK_MUTANTS: ${{ inputs.mutants }}
        CHECK_ALLOW: ${{ inputs.allow }}
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" check'
