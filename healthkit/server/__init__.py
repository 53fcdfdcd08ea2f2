"""The HTTP API, the metrics and the page of `healthkit serve`. It needs the extra `serve`."""
