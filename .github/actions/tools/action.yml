name: Tools
description: Python, nox and a JDK, each for the runner's own CPU

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.13"
    - uses: actions/setup-java@v5
      with:
        distribution: microsoft  # it has a JDK for Windows on ARM64
        java-version: "21"
    - run: python -m pip install nox
      shell: bash
