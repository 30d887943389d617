ARG BASE_IMAGE=node:26.15.1-bookworm-slim

FROM ${BASE_IMAGE} AS model
# With `no`, for a build that cannot reach Hugging Face, the image has no search model.
ARG WITH_MODEL=yes
COPY search/models/download.ts /download.mts
RUN mkdir /models && if [ "$WITH_MODEL" != no ]; then node /download.mts /models; fi

FROM ${BASE_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit
COPY . .
RUN node scripts/build.ts && echo '{"type":"module"}' > dist/package.json

FROM ${BASE_IMAGE}
# A number, because the kubelet cannot check `runAsNonRoot` against a name.
USER 65532:65532
ENTRYPOINT ["node", "/app/cortex.js"]
ENV CORTEX_MODELS=/models
COPY --from=model /models /models
COPY --from=build /src/dist /app
