name: reticle compare
description: Drive two builds of a web app the same way, and report each difference on the pull request.
branding:
  icon: crosshair
  color: red

inputs:
  serve:
    description: The command that serves a copy of the repository on {port}. It may be in .reticle.json instead.
  setup:
    description: A command to run in each copy first, such as `npm ci`.
  against:
    description: The ref to compare with. Without URLs, the default is the pull request's base branch.
  reference:
    description: The URL of the build that is right, if the builds are running already.
  candidate:
    description: The URL of the build to check.
  arguments:
    description: More options of `reticle compare`, quoted as in a shell.
  working-directory:
    description: Where the app is.
    default: .
  name:
    description: Names the artifact and the comment. Each use in one workflow needs its own.
    default: reticle
  comment:
    description: Whether to keep one comment on the pull request up to date.
    default: "true"
  token:
    description: For the comment only. It needs the permission to write to pull requests.
    default: ${{ github.token }}

outputs:
  verdict:
    description: same, different or invalid.
    value: ${{ steps.compare.outputs.verdict }}
  reports:
    description: The folder with report.html, report.md, junit.xml, result.json and findings.spec.js.
    value: ${{ steps.compare.outputs.reports }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.15"
        update-environment: false # The app keeps its own Python.

    - id: install
      name: Install reticle
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/reticle-venv"
        python="$RUNNER_TEMP/reticle-venv/bin/python"
        [ -e "$python" ] || python="$RUNNER_TEMP/reticle-venv/Scripts/python.exe"
        "$python" -P -m pip install --quiet "$GITHUB_ACTION_PATH"
        "$python" -P -m reticle install
        echo "python=$python" >> "$GITHUB_OUTPUT"

    - id: compare
      name: Compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RETICLE_PYTHON: ${{ steps.install.outputs.python }}
        INPUT_REFERENCE: ${{ inputs.reference }}
        INPUT_CANDIDATE: ${{ inputs.candidate }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_SERVE: ${{ inputs.serve }}
        INPUT_SETUP: ${{ inputs.setup }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
      run: exec "$RETICLE_PYTHON" -P -m reticle.cli.github compare

    - id: upload
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.compare.outputs.reports }}
        overwrite: true

    - id: comment
      name: Comment
      if: inputs.comment == 'true' && github.event.pull_request.number
      shell: bash
      env:
        RETICLE_PYTHON: ${{ steps.install.outputs.python }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_NUMBER: ${{ github.event.pull_request.number }}
        INPUT_REPORTS: ${{ steps.compare.outputs.reports }}
        INPUT_LINK: ${{ steps.upload.outputs.artifact-url }}
      run: exec "$RETICLE_PYTHON" -P -m reticle.cli.github comment

    - id: verdict
      name: Verdict
      shell: bash
      env:
        EXIT_CODE: ${{ steps.compare.outputs.exit-code }}
      run: exit "${EXIT_CODE:-2}"
