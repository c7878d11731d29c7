# From the repository's root: docker build --file deploy/Dockerfile --tag clash-arbiter:2.0.0 .

# The full image, for its C compiler.
FROM python:3.11-bookworm AS build
ENV PIP_NO_CACHE_DIR=1
WORKDIR /src
COPY . .
# The build tools are installed by hand, since an isolated build would not keep to the lock.
RUN python -m venv /opt/build \
    && /opt/build/bin/pip install --constraint requirements.lock mypy setuptools \
    && /opt/build/bin/pip wheel --no-build-isolation --no-deps --wheel-dir /opt/build/wheels .
# The last line fails the build if the engines were left interpreted.
RUN python -m venv /opt/arbiter \
    && /opt/arbiter/bin/pip install --constraint requirements.lock "$(echo /opt/build/wheels/*.whl)[postgres]" \
    && case "$(/opt/arbiter/bin/arbiter --version)" in *"(compiled)"*) ;; *) exit 1 ;; esac

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data arbiter \
    && install --directory --owner arbiter --group arbiter --mode 700 /data
COPY --from=build /opt/arbiter /opt/arbiter
# Beyond loopback, the server does not start until ARBITER_OPERATOR_KEYS names a file of keys,
# and it has ARBITER_TLS_CERT and ARBITER_TLS_KEY, or else ARBITER_TRUSTED_NETWORK=true.
ENV PATH=/opt/arbiter/bin:$PATH \
    ARBITER_GRPC=0.0.0.0:50051 \
    ARBITER_WEB=0.0.0.0:8080 \
    ARBITER_METRICS=0.0.0.0:9464 \
    ARBITER_STORE=sqlite:////data/arbiter.db
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 50051 8080 9464
ENTRYPOINT ["arbiter"]
CMD ["serve"]
