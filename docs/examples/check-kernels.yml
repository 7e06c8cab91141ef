# A workflow for GitHub Actions. It fails a pull request whose kernel has a bad access or a race, and
# marks the line. The runner needs the gpujob command and a way to the server, but no GPU.
name: check kernels
on: pull_request
permissions:
  contents: read
  security-events: write
jobs:
  check:
    runs-on: self-hosted
    env:
      GPUJOB_TOKEN: ${{ secrets.GPUJOB_TOKEN }}  # From `gpujobd user token`; it names the server too.
    steps:
      - uses: actions/checkout@v4
      - run: gpujob check src/reverse.cu --block 64 data=iota:64 --sarif reverse.sarif
      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: reverse.sarif
          category: reverse
