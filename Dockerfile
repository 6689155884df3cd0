# docker build -t otelcol-spanseal:0.1.0 .

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY . .
ARG TARGETOS TARGETARCH
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    GOOS=$TARGETOS GOARCH=$TARGETARCH make build BIN=/out/usr/local/bin
RUN install -D -m 644 deploy/kubernetes/base/collector.yaml /out/etc/spanseal/config/collector.yaml && \
    install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt && \
    install -D -m 644 LICENSE /out/LICENSE && \
    install -d -m 1777 /out/tmp && \
    install -d -m 700 -o 10001 -g 10001 /out/var/lib/spanseal /out/var/lib/spanseal-anchors

FROM scratch
COPY --from=build /out/ /
USER 10001:10001
EXPOSE 4317 4318 8888 13133
ENTRYPOINT ["/usr/local/bin/otelcol-spanseal"]
CMD ["--config=/etc/spanseal/config/collector.yaml"]
