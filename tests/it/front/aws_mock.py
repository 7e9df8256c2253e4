"""moto on loopback, with two habits that the real services have and moto lacks.

Cognito sorts a pool's SAML providers, and WAF lower-cases the name of a query argument.
It prints its URL and the ARN of an empty web ACL, and ends when its input closes.
"""

import io
import json
import logging
import sys
import threading

import boto3
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

moto = DomainDispatcherApplication(create_backend_app)


def respell(part):
    if "SamlProviderARNs" in part:
        part["SamlProviderARNs"].sort()
    if "SingleQueryArgument" in part:
        part["SingleQueryArgument"]["Name"] = part["SingleQueryArgument"]["Name"].lower()
    return part


def application(environ, start_response):
    if "json" in environ.get("CONTENT_TYPE", ""):
        sent = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
        body = json.dumps(json.loads(sent, object_hook=respell)).encode()
        environ["wsgi.input"], environ["CONTENT_LENGTH"] = io.BytesIO(body), str(len(body))
    return moto(environ, start_response)


logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = make_server("127.0.0.1", 0, application, threaded=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{server.port}"
acl = boto3.client("wafv2", endpoint_url=url).create_web_acl(
    Name="acl",
    Scope="REGIONAL",
    DefaultAction={"Allow": {}},
    VisibilityConfig={
        "SampledRequestsEnabled": False,
        "CloudWatchMetricsEnabled": False,
        "MetricName": "acl",
    },
)
print(url, acl["Summary"]["ARN"], flush=True)
sys.stdin.read()
