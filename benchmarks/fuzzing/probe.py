"""A client that checks every reply against OpenAPI."""

import json
import re
from collections import Counter

import httpx2
import jsonschema_rs

HANG_SECONDS = 60
STUDENT = "student-1"


class Probe:
    """Makes requests, and notes each reply that OpenAPI does not allow."""

    def __init__(self, client):
        self.client, self.faults, self.statuses = client, Counter(), Counter()
        self.openapi = client.get("/openapi.json").json()
        self.sent, self._validators = [], {}
        client.timeout = HANG_SECONDS

    def call(self, method, route, body=None, id_=None, cause=None, **params):
        """The JSON of a reply that succeeded, or None."""
        content = None if body is None else json.dumps(body)
        self.sent.append(cause or body)
        headers = dict.fromkeys(("X-Request-Id", "Idempotency-Key"), f"seeded-{len(self.sent) - 1}")
        path = route.format(id=id_, student=STUDENT, config=0, run=0)
        try:
            reply = self.client.request(
                method, path, content=content, params=params, headers=headers
            )
        except httpx2.TransportError as error:
            self.note(f"{method} {route}: {type(error).__name__}", cause or body)
            return None
        self.statuses[route, reply.status_code] += 1
        is_json = "json" in reply.headers.get("content-type", "")
        if reply.is_server_error:
            self.note(f"{method} {route}: {reply.text}", cause or body)
        elif is_json and (error := next(self._errors(method, route, reply), None)):
            where = ".".join(map(str, error.instance_path))
            self.note(f"{method} {route}: {where}: {error.message[-200:]}", cause or body)
        return reply.json() if is_json and reply.is_success else None

    def note(self, fault, body):
        """Faults that differ only in their numbers and ids are printed once."""
        self.faults[kind := re.sub(r"\w*\d\w*", "", fault)] += 1
        if self.faults[kind] == 1:
            print(f"FAULT {fault}\n  {json.dumps(body)[:2000]}", flush=True)

    def _errors(self, method, route, reply):
        key = method, route, reply.status_code
        if key not in self._validators:
            replies = self.openapi["paths"][route][method.lower()]["responses"]
            content = replies.get(str(reply.status_code), replies["default"])["content"]
            schema = content[reply.headers["content-type"]]["schema"]
            components = {"components": self.openapi["components"]}
            self._validators[key] = jsonschema_rs.Draft202012Validator(schema | components)
        return self._validators[key].iter_errors(reply.json())
