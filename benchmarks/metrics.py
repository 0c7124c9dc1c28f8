"""What a running server says of itself at `/metrics`."""

from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families


def unfinished_jobs(url: str) -> int:
    """Raises OSError if the server does not answer."""
    with build_opener(ProxyHandler({})).open(f"{url}/metrics", timeout=30) as response:
        families = {family.name: family for family in text_string_to_metric_families(response.read().decode())}
    samples = families["countersign_jobs"].samples
    return int(sum(sample.value for sample in samples if sample.labels["state"] != "failed"))
