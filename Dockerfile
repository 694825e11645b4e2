# The `haywain` command, for a workspace mounted at /workspace. See docs/deploy.md.
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/haywain \
    && /opt/haywain/bin/pip install --no-cache-dir --constraint /source/requirements.lock /source

FROM python:3.13-slim
COPY --from=build /opt/haywain /opt/haywain
ENV PATH=/opt/haywain/bin:$PATH
RUN useradd --uid 1000 --create-home haywain && install -d -o haywain /workspace
USER 1000
WORKDIR /workspace
ENTRYPOINT ["haywain"]
CMD ["run"]
