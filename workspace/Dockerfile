# One agent's image: docker build --target copilot -t cortex-copilot:0.2.0 workspace
# It holds programs only. Cortex places the config, skills and files when the pod runs.
FROM node:26.15.1-bookworm-slim AS tools
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl gh git less openssh-client procps ripgrep \
 && rm -rf /var/lib/apt/lists/* \
 # ssh takes the home folder from here, and not from HOME.
 && usermod --home /home/cortex --move-home node
# The volume hides the image's home folder, and is where an agent's own installs last.
ENV PATH=/home/cortex/.local/bin:$PATH
WORKDIR /workspace

FROM tools AS copilot
RUN npm install --global @github/copilot@1.0.102 && npm cache clean --force
USER 1000:1000

FROM tools AS antigravity
# Its maker offers only this script, which installs the newest release under HOME.
RUN curl -fsSL -o /tmp/install.sh https://antigravity.google/cli/install.sh \
 && HOME=/tmp/agy bash /tmp/install.sh \
 && install /tmp/agy/.local/bin/agy /usr/local/bin/agy \
 && rm -rf /tmp/agy /tmp/install.sh
USER 1000:1000

FROM tools AS claude
RUN npm install --global @anthropic-ai/claude-code@2.1.358 && npm cache clean --force
USER 1000:1000

FROM tools AS gemini
RUN npm install --global @google/gemini-cli@0.72.0 && npm cache clean --force
USER 1000:1000

FROM tools AS codex
RUN npm install --global @openai/codex@0.177.4 && npm cache clean --force
USER 1000:1000
