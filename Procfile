web: exec env HOST="${HOST:-0.0.0.0}" python -m webapp serve
worker: exec python -m webapp worker
