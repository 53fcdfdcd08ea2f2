"""Follows one type for ever, across restarts of the API server."""

import json
import time

import urllib3

from ..kube import KubeError


def follow(kube, api_version, kind, on_change, on_delete=lambda resource: None, fields="", stop=None):
    known = {}
    while True:
        try:
            path = kube.path(api_version, kind)
            listed = kube.request("GET", path, fieldSelector=fields)
            present = {item["metadata"]["uid"]: {"metadata": item["metadata"]} for item in listed["items"]}
            for uid in known.keys() - present.keys():
                on_delete(known[uid])
            known = present
            for item in listed["items"]:
                on_change(item)
            for change, item in changes(kube, path, fields, listed["metadata"]["resourceVersion"]):
                if change == "DELETED":
                    known.pop(item["metadata"]["uid"], None)
                    on_delete(item)
                else:
                    known[item["metadata"]["uid"]] = {"metadata": item["metadata"]}
                    on_change(item)
        except (KubeError, urllib3.exceptions.HTTPError) as error:
            if stop and stop.is_set():
                return
            print(f"listing {kind} again after: {error}", flush=True)
            time.sleep(0.3)


def changes(kube, path, fields, version):
    while True:
        query = {"fieldSelector": fields, "resourceVersion": version, "timeoutSeconds": 50, "allowWatchBookmarks": 1}
        with kube.open("GET", path, watch=1, **query) as response:
            if response.status != 200:
                raise KubeError(response.status, response.read().decode())
            for line in response:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise KubeError(event["object"]["code"], event["object"]["message"])
                version = event["object"]["metadata"]["resourceVersion"]
                if event["type"] != "BOOKMARK":
                    yield event["type"], event["object"]
