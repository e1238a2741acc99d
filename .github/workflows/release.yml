name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  engine:
    strategy:
      matrix:
        # The platforms that DSH ships on, as Node names them. Static builds need no particular C library.
        include:
          - { platform: linux-x64, target: x86_64-unknown-linux-musl, os: ubuntu-24.04 }
          - { platform: linux-arm64, target: aarch64-unknown-linux-musl, os: ubuntu-24.04-arm }
          - { platform: darwin-x64, target: x86_64-apple-darwin, os: macos-latest }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, os: macos-latest }
          - { platform: win32-x64, target: x86_64-pc-windows-msvc, os: windows-latest, suffix: .exe }
    runs-on: ${{ matrix.os }}
    env:
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      CC_aarch64_unknown_linux_musl: musl-gcc
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - run: rustup toolchain install 1.95 --profile minimal --target ${{ matrix.target }}
      - run: cargo +1.95 build --locked --release --package turnwise --target ${{ matrix.target }}
      # Built apart, so that the features which the worker asks of shared crates stay out of the engine.
      - run: cargo +1.95 build --locked --release --package turnwise-worker --target ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: |
            target/${{ matrix.target }}/release/turnwise${{ matrix.suffix }}
            target/${{ matrix.target }}/release/turnwise-worker${{ matrix.suffix }}
          if-no-files-found: error

  publish:
    needs: [test, engine]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: actions/download-artifact@v4
        with:
          pattern: '*-*64'
          path: target/engines
      - name: Pack one tarball with every engine, and an archive of the worker for each platform
        # Artifacts lose their modes.
        run: |
          chmod +x target/engines/*/turnwise*
          cargo xtask pack --engines target/engines
      - name: Publish the tarball and the archives
        run: gh release create "$GITHUB_REF_NAME" dist/*.tgz dist/turnwise-worker-*.tar.gz --verify-tag --generate-notes
      - name: Publish the same tree as the prebuilt branch, with its market index
        run: |
          git config --global user.name 'github-actions[bot]'
          git config --global user.email '41898282+github-actions[bot]@users.noreply.github.com'
          gh auth setup-git
          repository="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          cargo xtask prebuilt "$repository"
          git -C dist/package push "$repository" +prebuilt "prebuilt-$GITHUB_REF_NAME"
