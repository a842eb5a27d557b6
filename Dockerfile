# docker build -t thymus:local .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w" -o /out/ ./cmd/...

# Alpine gives root certificates, and a shell for local tests.
FROM alpine:3.22
RUN addgroup -g 65532 thymus \
 && adduser -D -H -h /var/lib/thymus -u 65532 -G thymus thymus \
 && install -d -m 700 -o thymus -g thymus /var/lib/thymus
COPY --from=build /out/ /usr/local/bin/
USER 65532:65532
# Beyond loopback a node needs a token, so it starts only if it is given THYMUS_AGENT_TOKEN.
ENV THYMUS_DATA=/var/lib/thymus
ENV THYMUS_LISTEN=0.0.0.0:8080
ENV THYMUS_P2P=/ip4/0.0.0.0/tcp/4701
VOLUME /var/lib/thymus
EXPOSE 8080 4701
HEALTHCHECK --interval=10s --start-period=30s CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8080/health"]
ENTRYPOINT ["thymus"]
CMD ["node"]
