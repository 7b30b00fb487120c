# Copy to .github/workflows/ in a repository that has its manifests in manifests/ and trueup in its package.json.
# Set the variables TRUEUP_ENDPOINT, AWS_REGION, READ_ROLE and WRITE_ROLE. Let only the environment "production" assume
# WRITE_ROLE, and only the main branch use that environment.
name: trueup

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write

env:
  TRUEUP_ENDPOINT: ${{ vars.TRUEUP_ENDPOINT }}

jobs:
  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci && echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"
      - run: trueup rehearse -f manifests
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.READ_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      # 2 means only that there are changes.
      - run: trueup plan -f manifests --set production --prune || [ $? -eq 2 ]

  deploy:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: production
    # One at a time, so that two runs never prune each other's resources.
    concurrency: trueup-production
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci && echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.WRITE_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - run: trueup apply -f manifests --all-or-nothing --set production --prune --yes --wait
