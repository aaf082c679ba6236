FROM python:3.11-bookworm AS build
# hnswlib would otherwise be compiled for the build machine's processor.
ENV HNSWLIB_NO_NATIVE=1
COPY . /source
RUN python -m venv /opt/vectr && /opt/vectr/bin/pip install --no-cache-dir '/source[redis,pdf]'

FROM python:3.11-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory '*' \
    && useradd --create-home vectr && install -d -o vectr /cache /data /workspace
COPY --from=build /opt/vectr /opt/vectr
ENV PATH=/opt/vectr/bin:$PATH VECTR_CACHE_DIR=/cache HF_HOME=/cache/huggingface VECTR_DB_DIR=/data
USER vectr
WORKDIR /workspace
EXPOSE 8765
HEALTHCHECK CMD ["python", "-I", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8765/v1/health')"]
ENTRYPOINT ["vectr"]
CMD ["run", "all", "--path", "/workspace", "--host", "0.0.0.0", "--port", "8765"]
