FROM python:3.11-slim

WORKDIR /src
COPY requirements.txt .
RUN pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home --uid 1000 countersign \
    && install --directory --owner countersign --mode 700 /data

USER countersign
WORKDIR /data
VOLUME /data
ENV HOST=0.0.0.0 PORT=3000 COUNTERSIGN_HOME=/data HF_HOME=/data/models
EXPOSE 3000
ENTRYPOINT ["countersign"]
CMD ["serve"]
