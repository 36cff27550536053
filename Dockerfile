# paircheck with bubblewrap and a pinned agent. It builds in a clone or in an unpacked release archive.
# docs/install.md has the command that runs it.

# Any image based on Debian or Ubuntu, for amd64 or arm64. A clone needs one that has Go.
ARG BASE=golang:1.26-trixie

FROM ${BASE} AS program
COPY . /source
WORKDIR /source
# A macOS archive has the Linux program in linux/. Go cannot read the version from a git worktree, whose repository is not copied.
# In a clone, the files that .dockerignore leaves out must not make the version "dirty".
RUN set -e; \
    if [ -f go.mod ]; then \
        command -v go || { echo "A clone needs a BASE that has Go. A release archive does not." >&2; exit 1; }; \
        if [ -d .git ]; then git ls-files -z --deleted | git update-index -z --skip-worktree --stdin || :; else rm -f .git; fi; \
        CGO_ENABLED=0 GOTOOLCHAIN=auto go build -trimpath -o /paircheck .; \
    elif [ -f linux/paircheck ]; then install linux/paircheck /paircheck; \
    else install paircheck /paircheck; \
    fi; \
    /paircheck --version || { echo "This archive is not for $(uname -m). Use the one that is." >&2; exit 1; }

FROM ${BASE}
# More Debian packages, for the tasks' toolchains.
ARG PACKAGES=""
RUN set -e; \
    node=$(command -v npm >/dev/null || echo nodejs npm); \
    apt-get update -qq; \
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-upgrade \
        bubblewrap ca-certificates git python3 python3-pip python3-venv tini $node $PACKAGES; \
    rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb

# npm packages, each with its version.
ARG AGENTS="@anthropic-ai/claude-code@2.1.358"
# Newer versions of npm run only the install scripts that are allowed by name.
RUN set -e; \
    names=$(for agent in $AGENTS; do printf '%s,' "${agent%@*}"; done); \
    npm_config_allow_scripts="${names%,}" npm install --global --prefix /usr/local --cache /tmp/npm --no-audit --no-fund $AGENTS; \
    rm -rf /tmp/npm

# The container may run under any user id, so anyone can write to the home folder.
# On macOS and Windows a mounted repository can seem to be root's, and git would refuse to read it.
RUN useradd --non-unique --uid 1000 --shell /bin/bash paircheck && \
    install -d -m 1777 /home/paircheck /study && \
    git config --system --add safe.directory '*'
COPY --from=program /paircheck /usr/local/bin/paircheck
ENV HOME=/home/paircheck LANG=C.UTF-8
USER paircheck
WORKDIR /study
# tini passes signals on, and reaps the processes that a sandbox leaves.
ENTRYPOINT ["tini", "--"]
CMD ["bash"]
