FROM python:3.11-slim AS build
RUN python -m venv /opt/cams
WORKDIR /source
COPY . .
RUN /opt/cams/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/cams /opt/cams
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --create-home cams && install -d -o cams -m 700 /data /blobs
USER cams
WORKDIR /data
ENV PATH=/opt/cams/bin:$PATH CAMS_DATA_DIR=/data NUMBA_CACHE_DIR=/home/cams/numba
EXPOSE 8000
CMD ["cams", "serve", "--host", "0.0.0.0"]
