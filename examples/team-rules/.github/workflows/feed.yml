# Tests the rules on each pull request, and publishes them from main into the folder feed.
name: feed

on:
  pull_request:
  push:
    branches: [main]

# Each publication builds on the one before, so two must not run at once.
concurrency: feed-${{ github.ref }}

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version: stable, cache: false}
      - run: go install github.com/thymus-network/thymus/cmd/thymus@latest
      - run: thymus rule test rules

  publish:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    # The key is a secret of this environment, which only main may use.
    environment: feed
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with: {ref: main}
      - uses: actions/setup-go@v5
        with: {go-version: stable, cache: false}
      - run: go install github.com/thymus-network/thymus/cmd/thymus@latest
      - name: Publish
        env:
          THYMUS_DATA: ${{ runner.temp }}/thymus
          FEED_KEY: ${{ secrets.FEED_KEY }}
        run: |
          mkdir -m 700 "$THYMUS_DATA"
          printf '%s\n' "$FEED_KEY" > "$THYMUS_DATA/publisher.key"
          thymus feed publish feed --rules rules
      - name: Commit
        run: |
          git add feed
          git diff --cached --quiet && exit 0
          git -c user.name=feed -c user.email=feed@users.noreply.github.com commit -m 'Publish the feed'
          git push
