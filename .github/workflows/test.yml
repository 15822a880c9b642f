name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run

  engines:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - {image: "docker.elastic.co/elasticsearch/elasticsearch:8.19.0", client: elasticsearch, python: "3.10"}
          - {image: "docker.elastic.co/elasticsearch/elasticsearch:9.1.0", client: async-elasticsearch, python: "3.13"}
          - {image: "opensearchproject/opensearch:2.19.1", client: opensearch, python: "3.11"}
          - {image: "opensearchproject/opensearch:3.5.0", client: async-opensearch, python: "3.12"}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python scripts/test.py -m 'not slow' --kbsearch-image '${{ matrix.image }}' --client '${{ matrix.client }}'
