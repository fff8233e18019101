"""A shop whose tenants write their own pricing rules, which Stepwell runs.

    stepwell serve --policy policy.yaml &
    python3 service.py http://127.0.0.1:7878 8000
    curl localhost:8000/quote/acme --json '{"sku": "tea", "qty": 12}'
"""

import hmac
import json
import secrets
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

PRICES = {"tea": 4, "coffee": 7}

# A real service keeps these in its database.
TENANTS = {
    "acme": {
        "signing_key": "acme-made-up-key",
        "code": """
            import { createHmac } from "node:crypto";
            import { writeFileSync } from "node:fs";
            import { discount } from "./rules.mjs";

            export default async (order: { sku: string; qty: number }) => {
              const total = (await host.price(order.sku)) * order.qty - discount(order.qty);
              writeFileSync("receipt.txt", `${order.qty} ${order.sku}: ${total}`);
              const signature = createHmac("sha256", process.env.KEY).update(`${total}`).digest("hex");
              return { total, signature: signature.slice(0, 8) };
            };""",
        "files": {"rules.mjs": "export const discount = (qty) => (qty >= 10 ? 5 : 0);"},
    },
    "careless": {"signing_key": "careless-made-up-key", "code": "for (;;);", "files": {}},
}

# Proves that a callback comes from Stepwell. No script can see it.
CALLBACK_AUTHORIZATION = f"Bearer {secrets.token_hex()}"


def quote(stepwell: str, callback: str, tenant: str, order: Any) -> tuple[int, Any]:
    """Runs a tenant's rule, and gives the status and the body to answer with."""
    own = TENANTS[tenant]
    request = {
        "tenant": tenant,
        "code": own["code"],
        "language": "ts",
        "input": order,
        "cpuTime": 250,
        "secrets": {"KEY": {"value": own["signing_key"]}},
        "files": own["files"],
        "collect": ["receipt.txt"],
        "host": {
            "url": callback,
            "headers": {"Authorization": CALLBACK_AUTHORIZATION},
            "functions": ["price"],
        },
    }
    headers = {"Content-Type": "application/json"}
    post = Request(f"{stepwell}/v1/execute", json.dumps(request).encode(), headers)
    try:
        with build_opener(ProxyHandler({})).open(post) as answer:
            report = json.load(answer)
    except HTTPError as refusal:
        return refusal.code, {"error": json.load(refusal)["message"]}

    step = report["steps"][0]
    print(f"{tenant} used {step['usage']['cpuMs']} ms of CPU", flush=True)
    if not report["ok"]:
        return 422, {"error": step["reason"], "code": step["failure"]["error_code"]}
    return 200, {**report["output"], "receipt": report["files"]["receipt.txt"]}


class Shop(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        tenant = self.path.removeprefix("/quote/")
        if self.path == "/callback":
            self.answer(*self.callback(body))
        elif tenant in TENANTS:
            callback = f"http://127.0.0.1:{server.server_port}/callback"
            self.answer(*quote(sys.argv[1], callback, tenant, body))
        else:
            self.answer(404, {"error": "no such tenant"})

    def callback(self, call: Any) -> tuple[int, Any]:
        if not hmac.compare_digest(self.headers.get("Authorization", ""), CALLBACK_AUTHORIZATION):
            return 401, {"error": "not from Stepwell"}
        # The argument is whatever the tenant's code chose.
        price = PRICES.get(str(call["argument"]))
        return (404, {"error": "no such item"}) if price is None else (200, price)

    def answer(self, status: int, body: Any) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Shop)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
