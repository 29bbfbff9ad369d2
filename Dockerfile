# Untested: the project's CI has no Docker engine.
FROM python:3.11-slim
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && rm -r /source \
    && useradd --create-home storyloom \
    && install --directory --owner storyloom /data
USER storyloom
WORKDIR /data
VOLUME /data
# The package's own folder is read-only for this user, so compiled kernels are kept here.
ENV STORYLOOM_SERVER__HOST=0.0.0.0 NUMBA_CACHE_DIR=/data/compiled
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["storyloom"]
CMD ["serve"]
