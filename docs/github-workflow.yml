# Copy to .github/workflows/ in the repository that holds evaluation.yaml. docs/scheduling.md explains it.
name: Re-evaluate

on:
  pull_request:
    paths: [evaluation.yaml, "templates/**", "judge_configs/**", "signatures/**", "datasets/*catalogue*"]
  schedule:
    - cron: "17 20 * * 0"
  workflow_dispatch:

permissions:
  contents: read

# One runner at a time holds the evaluation. A cancelled one would leave its jobs running.
concurrency:
  group: bedrock-eval
  cancel-in-progress: false

jobs:
  evaluate:
    # A fork's pull request gets no AWS credentials.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 350
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"

      - name: Install bedrock-eval
        env:
          SOURCE: ${{ vars.BEDROCK_EVAL_SOURCE }}
        run: pip install -- "$SOURCE"

      - uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ vars.BEDROCK_EVAL_ROLE_ARN }}
          aws-region: ${{ vars.BEDROCK_EVAL_REGION }}
          role-duration-seconds: 3600 # Raise it, and the role's own maximum, if a run takes longer.

      # The gate: only a final GO exits 0. An edited prompt exits 6 until it has passed `run --holdout`.
      - name: Evaluate what changed
        run: bedrock-eval run --if-changed --json > "$RUNNER_TEMP/verdict.json"

      # By its id, so that a run which broke off is never reported with an earlier run's verdict.
      - name: Write the summary
        id: summary
        if: ${{ !cancelled() }}
        run: |
          if [ -s "$RUNNER_TEMP/verdict.json" ]; then
            run="$(jq -r .run "$RUNNER_TEMP/verdict.json")"
            bedrock-eval report "$run" --format markdown > "$RUNNER_TEMP/summary.md"
          else
            echo "The evaluation ended without a verdict. The log says why." > "$RUNNER_TEMP/summary.md"
          fi
          cat "$RUNNER_TEMP/summary.md" >> "$GITHUB_STEP_SUMMARY"

      - name: Post it on the pull request
        if: ${{ !cancelled() && steps.summary.outcome == 'success' && github.event_name == 'pull_request' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: head -c 65000 "$RUNNER_TEMP/summary.md" | gh pr comment "$NUMBER" --body-file -
