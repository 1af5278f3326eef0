# The same files as `make image` packs, for podman, buildah or docker:
#
#   podman build -f Containerfile -t localhost/intel-gpu-resource-driver:$(cat VERSION) \
#     --build-arg VERSION=$(cat VERSION) --build-arg GIT_COMMIT=$(git rev-parse HEAD) .

ARG VERSION=unknown
ARG GIT_COMMIT=unknown

FROM debian:13-slim AS build
WORKDIR /src
COPY deploy/packaging/packages.sh deploy/packaging/
RUN deploy/packaging/packages.sh build
COPY . .
ARG GIT_COMMIT
# docker does not read .containerignore, and copies the host's .git and build/. So the build directory is outside /src.
RUN rm -rf .git \
 && cmake -S . -B /build -G Ninja -DBUILD_TESTING=OFF \
 && cmake --build /build --parallel "$(nproc)" --target kubelet-gpu-plugin \
 && deploy/packaging/rootfs.sh /build/kubelet-gpu-plugin /rootfs

FROM scratch
COPY --from=build /rootfs/ /
ARG VERSION
ARG GIT_COMMIT
LABEL org.opencontainers.image.title=intel-gpu-resource-driver \
      org.opencontainers.image.version=$VERSION \
      org.opencontainers.image.revision=$GIT_COMMIT \
      org.opencontainers.image.licenses=Apache-2.0
ENV PATH=/usr/bin
ENTRYPOINT ["/kubelet-gpu-plugin"]
