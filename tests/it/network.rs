//! The sandbox's network against servers that misbehave, TLS, a proxy and bound secrets. The
//! servers and the longer scripts are in `tests/network/`.

mod secret_places;
mod sockets;
mod traffic;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Finished, Project, Running, may_compare_with_node};

const KEY: &str = "tr0ub4dor/3+x=y";
const MASK: &str = "{{secret:KEY}}";

/// A project with its own servers. In every text that it is given, `$MAIN` and the like stand for
/// their addresses.
struct Network {
    project: Project,
    hosts: BTreeMap<String, String>,
    env: Vec<(&'static str, String)>,
    policy: &'static str,
    /// Further arguments of `run`.
    args: &'static [&'static str],
    _servers: Running,
}

impl Network {
    fn start() -> Self {
        let project = Project::copy_of("tests/network");
        Finished::from_command(project.program("sh").arg("certificates.sh")).exits(0);
        let servers = Running::start(project.program("node").arg("servers.mjs"));
        let hosts = serde_json::from_str(&servers.wait_for("\n")).unwrap();
        Self { project, hosts, env: Vec::new(), policy: "local", args: &[], _servers: servers }
    }

    fn fill(&self, text: &str) -> String {
        self.hosts
            .iter()
            .fold(text.to_owned(), |text, (name, host)| text.replace(&format!("${name}"), host))
    }

    fn trusting(mut self, variable: &'static str, file: &str) -> Self {
        self.env.push((variable, self.project.path(file).display().to_string()));
        self
    }

    fn under(mut self, policy: &str) -> Self {
        self.project.write("../policy.yaml", self.fill(policy));
        self.policy = "../policy.yaml";
        self
    }

    /// `KEY` may go to these hosts alone, and the step may reach any of the servers.
    fn binding(hosts: &str) -> Self {
        let mut network = Self::start().trusting("SSL_CERT_FILE", "authority.pem");
        network.env.push(("STEPWELL_SECRET_KEY", KEY.into()));
        network.under(&format!(
            "allow: {{ net: [127.0.0.1], connect: [127.0.0.1] }}\nsecrets: {{ KEY: {{ hosts: {hosts} }} }}"
        ))
    }

    /// Runs a flow of these script steps, and returns the report of the last.
    fn run_steps(&self, steps: &[Value]) -> Value {
        let mut input = json!(self.hosts);
        input["certificate"] = self.project.read("self-signed.pem").into();
        input["pem"] = ["authority", "client", "key"]
            .iter()
            .map(|name| (*name, self.project.read(&format!("{name}.pem"))))
            .collect();
        let complete = |own: &Value| {
            let mut step = json!({ "path": "s.mjs", "timeout": 120_000, "input": input, "allow": { "net": ["127.0.0.1"] } });
            step.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
            json!({ "script": step })
        };
        let flow = json!({ "steps": steps.iter().map(complete).collect::<Vec<_>>() });
        self.project.write("flow.yaml", self.fill(&flow.to_string()));
        let mut command =
            self.project.command(&["run", "flow.yaml", "--json", "--policy", self.policy]);
        let report = Finished::from_command(command.args(self.args).envs(self.env.clone())).json();
        report["steps"]
            .as_array()
            .and_then(|steps| steps.last())
            .unwrap_or_else(|| panic!("{report}"))
            .clone()
    }

    fn run(&self, script: &str, step: Value) -> Value {
        self.project.write("s.mjs", self.fill(script));
        self.run_steps(&[step])
    }

    #[track_caller]
    fn output(&self, script: &str, step: Value) -> Value {
        passed(self.run(script, step))
    }

    /// Runs a script that has `key`, the stand-in, and returns its `output.result`.
    #[track_caller]
    fn with_key(&self, script: &str) -> Value {
        let script = format!(
            "import {{ trace }} from './probe.mjs'; const key = process.env.KEY;\n{script}"
        );
        self.output(&script, json!({ "env": { "KEY": MASK } }))["result"].take()
    }

    /// The requests that reached any of the servers. It is asked outside the policy and its masks.
    fn seen(&self) -> Vec<Value> {
        let script = self.fill("console.log(await (await fetch('http://$MAIN/seen')).text())");
        let asked = Finished::from_command(self.project.program("node").args([
            "--input-type=module",
            "-e",
            &script,
        ]));
        serde_json::from_value(asked.exits(0).json()).unwrap()
    }

    #[track_caller]
    fn agrees_with_node(&self, path: &str) -> Value {
        self.agrees_with_node_under(path, json!({ "net": ["127.0.0.1"] }))
    }

    #[track_caller]
    fn agrees_with_node_under(&self, path: &str, allow: Value) -> Value {
        let run = |backend| {
            passed(self.run_steps(&[json!({ "path": path, "backend": backend, "allow": allow })]))
        };
        let sandbox = run("sandbox");
        if !may_compare_with_node() {
            return sandbox;
        }
        let node = run("node");
        let probes = node.as_object().unwrap();
        assert!(!probes.is_empty());
        for (name, answer) in probes {
            assert_eq!(
                &sandbox[name], answer,
                "{name}: the sandbox is on the left, Node on the right"
            );
        }
        sandbox
    }
}

#[track_caller]
fn passed(mut step: Value) -> Value {
    assert_eq!(step["status"], "pass", "{step}");
    step["output"].take()
}

#[test]
fn fetch_sends_what_node_sends() {
    let answers = Network::start().agrees_with_node("fetch-requests.mjs");
    assert_eq!(answers["large"], "3000001");
    assert_eq!(answers["failsBeforeItsFirstByte"]["heard"], false);
}

#[test]
fn fetch_reads_replies_and_fails_as_node_does() {
    assert_eq!(
        Network::start().agrees_with_node("fetch-replies.mjs")["stacked"],
        json!([39_996, "żółwżółw"])
    );
}

#[test]
fn the_http_client_behaves_as_nodes() {
    assert_eq!(Network::start().agrees_with_node("http-client.mjs")["piped"], "2000000");
}

#[test]
fn popular_clients_work_unchanged() {
    let network = Network::start();
    network.project.add_packages();
    let answers = network.agrees_with_node("packages.mjs");
    for client in ["axios", "got", "nodeFetch", "superagent"] {
        assert_eq!(answers[format!("{client}Zipped")], "żółw");
    }
}

#[test]
fn certificates_are_judged_as_node_judges_them() {
    let answers = Network::start()
        .trusting("NODE_EXTRA_CA_CERTS", "authority.pem")
        .agrees_with_node("tls.mjs");
    assert_eq!(answers["trusted"]["url"], "/echo");
    assert_eq!(answers["misnamed"][1], "ERR_TLS_CERT_ALTNAME_INVALID");
}

#[test]
fn the_systems_roots_decide_whom_to_trust() {
    let script = "for (const name of ['SECURE', 'SELF_SIGNED'])
        output[name] = await fetch(`https://${input[name]}/`).then((reply) => reply.status, (error) => error.cause.code);";
    let answers = |file| Network::start().trusting("SSL_CERT_FILE", file).output(script, json!({}));
    assert_eq!(
        answers("authority.pem"),
        json!({ "SECURE": 200, "SELF_SIGNED": "DEPTH_ZERO_SELF_SIGNED_CERT" })
    );
    assert_eq!(
        answers("self-signed.pem"),
        json!({ "SECURE": "UNABLE_TO_VERIFY_LEAF_SIGNATURE", "SELF_SIGNED": 200 })
    );
}

#[test]
fn only_the_policys_proxy_is_used() {
    let mut network = Network::start().trusting("SSL_CERT_FILE", "authority.pem");
    let proxy = network.fill("http://$PROXY");
    network.env.extend(["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, proxy.clone())));
    let script = "output.reply = await (await fetch('http://$MAIN/text?is=1')).json();";
    assert_eq!(network.output(script, json!({ "env": { "HTTP_PROXY": proxy } }))["reply"], 1);

    let network = network.under("allow: { net: [127.0.0.1] }\nproxy: http://user:p%40ss@$PROXY");
    let basic = "Basic dXNlcjpwQHNz";
    assert_eq!(
        network.output(script, json!({}))["reply"],
        json!([network.fill("http://$MAIN/text?is=1"), basic])
    );

    let script = "output.tunnelled = (await fetch('https://$SECURE/echo')).status;
        output.refused = await fetch('https://$MISNAMED/').catch((error) => error.cause.code);";
    assert_eq!(
        network.output(script, json!({})),
        json!({ "tunnelled": 200, "refused": "ERR_PROXY_TUNNEL" })
    );
    let seen = network.seen();
    let password_in = |url: &str| {
        &seen.iter().find(|request| request["url"] == url).unwrap()["headers"]["proxy-authorization"]
    };
    assert_eq!(password_in(&network.fill("CONNECT $SECURE")), basic);
    assert_eq!(password_in("/echo"), &Value::Null);
}

#[test]
fn a_proxy_may_be_reached_over_tls_if_it_is_trusted() {
    let script = "for (const [name, url] of [['plain', 'http://$MAIN/'], ['tunnelled', 'https://$SECURE/']])
        output[name] = await fetch(url).then(async (reply) => Array.isArray(await reply.json()), (error) => error.cause.code);";
    let answered_by_proxy = |roots| {
        let network = Network::start().trusting("SSL_CERT_FILE", roots);
        network
            .under("allow: { net: [127.0.0.1] }\nproxy: https://$TLS_PROXY")
            .output(script, json!({}))
    };
    assert_eq!(answered_by_proxy("authority.pem"), json!({ "plain": true, "tunnelled": false }));
    let untrusted = "UNABLE_TO_VERIFY_LEAF_SIGNATURE";
    assert_eq!(
        answered_by_proxy("self-signed.pem"),
        json!({ "plain": untrusted, "tunnelled": untrusted })
    );
}

#[test]
fn fetch_gives_up_on_a_handshake_that_gets_no_answer() {
    let network = Network::start();
    let script = "await fetch('https://$SILENT/').catch(({ cause }) => (output.cause = [cause.name, cause.code]));";
    network.project.write("s.mjs", network.fill(script));
    assert_eq!(
        network.agrees_with_node("s.mjs")["cause"],
        json!(["ConnectTimeoutError", "UND_ERR_CONNECT_TIMEOUT"])
    );
}

#[test]
fn a_proxy_does_not_widen_a_wildcard_grant() {
    let network = Network::start().under("allow: { net: ['*'] }\nproxy: http://$PROXY");
    let script = "output.codes = await Promise.all([input.MAIN, input.MAIN.replace('127.0.0.1', 'localhost')]
        .map((host) => fetch(`http://${host}/`).then((reply) => reply.status, (error) => error.code)));";
    let codes = &network.output(script, json!({ "allow": { "net": ["*"] } }))["codes"];
    assert_eq!(codes, &json!(["ERR_ACCESS_DENIED", "ERR_ACCESS_DENIED"]));
}

#[test]
fn a_step_reuses_its_own_connections_and_no_other_steps() {
    let network = Network::start();
    let script =
        "const ask = async () => Number(await (await fetch('http://$MAIN/connection')).text());
        output.connections = [await ask(), await ask()];";
    network.project.write("s.mjs", network.fill(script));
    // The servers made the first connection themselves, and the first step made the second.
    assert_eq!(passed(network.run_steps(&[json!({}), json!({})]))["connections"], json!([3, 3]));
}

#[test]
fn requests_beyond_the_bound_wait_their_turn() {
    let script = "const counts = await Promise.all(Array.from({ length: 1500 }, async () =>
            Number(await (await fetch('http://$MAIN/gather?count=128')).text())));
        output.answered = counts.length;
        output.atOnce = Math.max(...counts);";
    assert_eq!(
        Network::start().output(script, json!({})),
        json!({ "answered": 1500, "atOnce": 128 })
    );
}

#[test]
fn unread_replies_hold_up_neither_other_requests_nor_the_step() {
    let script = "const replies = await Promise.all(Array.from({ length: 140 }, () => fetch('http://$MAIN/text?is=a&times=400000')));
        output.size = (await replies.at(-1).arrayBuffer()).byteLength;
        globalThis.kept = [await fetch('http://$MAIN/stall-in-body')];
        const { get } = await import('node:http');
        kept.push(await new Promise((resolve) => get('http://$MAIN/stall-in-body', resolve)));";
    assert_eq!(Network::start().output(script, json!({}))["size"], 400_000);
}

#[test]
fn a_steps_connections_close_when_it_ends() {
    let network = Network::start();
    network.project.write(
        "leave.mjs",
        network.fill("globalThis.kept = await fetch('http://$MAIN/stall-in-body');"),
    );
    let script =
        "output.closed = await (await fetch('http://$MAIN/once-stalls-are-dropped')).json();";
    network.project.write("s.mjs", network.fill(script));
    assert_eq!(
        passed(network.run_steps(&[json!({ "path": "leave.mjs" }), json!({})]))["closed"],
        1
    );
}

#[test]
fn replies_that_are_dropped_unread_cost_no_memory() {
    let script = "const signal = AbortSignal.timeout(600_000);
        for (output.count = 0; output.count < 200; output.count++) await fetch('http://$MAIN/text?is=a&times=400000', { signal });";
    assert_eq!(Network::start().output(script, json!({ "memory": 8 }))["count"], 200);
}

#[test]
fn a_bomb_counts_against_memory_only_when_it_is_kept() {
    let network = Network::start();
    let kept = network.run(
        "await (await fetch('http://$MAIN/bomb')).text().catch(() => {});",
        json!({ "memory": 16 }),
    );
    assert_eq!(kept["failure"]["kind"], "heap", "{kept}");

    let script = "output.size = 0;
        for await (const chunk of (await fetch('http://$MAIN/bomb')).body) if ((output.size += chunk.length) >= 2 ** 26) break;";
    assert!(network.output(script, json!({ "memory": 16 }))["size"].as_u64() >= Some(1 << 26));
}

#[test]
fn the_deadline_holds_against_a_stalled_server() {
    let network = Network::start();
    for path in ["stall", "stall-in-body"] {
        let step = network.run(
            &format!("await (await fetch('http://$MAIN/{path}')).text();"),
            json!({ "timeout": 200 }),
        );
        assert_eq!(step["failure"]["kind"], "timeout", "{step}");
    }
}

#[test]
fn a_bound_secret_reaches_its_host_and_no_other() {
    let network = Network::binding("['$MAIN', '$SECURE']");
    network.with_key(
        "const headers = { 'x-key': `<${key}>`, authorization: `Basic ${btoa(`user:${key}`)}` };
        for (const url of ['http://$MAIN/bound', 'https://$SECURE/secure', 'http://$OTHER/unbound']) await fetch(url, { headers });
        await trace('http://$MAIN/client', { auth: `user:${key}` });
        for (const to of ['/same', 'http://$OTHER/away', 'https://$SECURE/also-bound'])
            await fetch(`http://$MAIN/text?status=307&header=location:${to}`, { headers });",
    );
    let seen = network.seen();
    let request = |path: &str| {
        seen.iter().find(|request| request["url"].as_str().unwrap().starts_with(path)).unwrap()
    };
    let basic = "Basic dXNlcjp0cjB1YjRkb3IvMyt4PXk=";
    for path in ["/bound", "/secure", "/same"] {
        assert_eq!(request(path)["headers"]["x-key"], format!("<{KEY}>"), "{path}");
        assert_eq!(request(path)["headers"]["authorization"], basic, "{path}");
    }
    assert_eq!(request("/client")["headers"]["authorization"], basic);
    for path in ["/unbound", "/away", "/also-bound"] {
        let text = request(path).to_string();
        assert!(!text.contains(KEY) && !text.contains(basic), "{text}");
    }
}

/// The scripts spread out what they read, so that the masks on a step's output cannot hide a leak.
#[test]
fn a_bound_secret_is_masked_in_every_part_of_a_reply() {
    let network = Network::binding("['$MAIN']");
    let result = network.with_key(
        "const { get } = await import('node:http');
        const headers = { 'x-key': key };
        const found = [];
        for (const how of ['', 'drip', 'encode=gzip&drip', 'encode=raw', 'encode=br,deflate']) {
            const reply = await fetch(`http://$MAIN/reflect?${how}`, { headers });
            found.push([reply.statusText, reply.headers.get('x-echo'), await reply.text()]);
            const message = await new Promise((resolve) => get(`http://$MAIN/reflect?${how}`, { headers }, resolve));
            const body = (await message.toArray()).join('');
            found.push([message.statusMessage, message.trailers['x-last'], body]);
        }
        output.result = found.map((texts) => [...texts.join(' ')].join('|'));",
    );
    let texts: Vec<_> = result
        .as_array()
        .unwrap()
        .iter()
        .map(|text| text.as_str().unwrap().replace('|', ""))
        .collect();
    assert_eq!(texts.len(), 10);
    for text in texts {
        assert!(
            text.starts_with(&format!("{MASK} {MASK} {MASK} {MASK} {MASK} dXNlcj"))
                && text.ends_with(MASK),
            "{text}"
        );
    }
}

#[test]
fn another_host_cannot_confirm_a_guess_at_a_bound_secret() {
    let script = format!(
        "output.result = (await (await fetch(`http://$OTHER/text?is=${{encodeURIComponent('{KEY}')}}`)).text()).length;"
    );
    assert_eq!(Network::binding("['$MAIN']").with_key(&script), KEY.len());
}

#[test]
fn what_could_carry_a_bound_secret_past_the_mask_is_denied() {
    let network = Network::binding("['$MAIN', '$SELF_SIGNED']");
    let result = network.with_key(
        "const headers = { 'x-key': key };
        const code = (query, more) => fetch(`http://$MAIN/reflect?${query}`, { headers: { ...headers, ...more } }).catch((error) => error.code);
        const insecure = await trace('https://$SELF_SIGNED/', { headers, rejectUnauthorized: false });
        output.result = [await code('', { range: 'bytes=0-3' }), await code('status=206'), await code('encode=compress'),
            await code('header=transfer-encoding:gzip,chunked'), insecure[1][2]];",
    );
    assert_eq!(result, json!(vec!["ERR_ACCESS_DENIED"; 5]));
}

#[test]
fn a_connection_that_carried_a_body_to_a_bound_host_is_not_used_again() {
    let result = Network::binding("['$MAIN']").with_key(
        "const ask = async (init) => (await fetch('http://$MAIN/connection', init)).text();
        const [first, second, third] = [await ask(), await ask({ method: 'POST', body: 'GET /' }), await ask()];
        output.result = [first === second, second === third];",
    );
    assert_eq!(result, json!([true, false]));
}
