//! Raw sockets, lookups, upgrades and a step's own authorities.

use serde_json::{Value, json};

use super::{KEY, MASK, Network};

const ECHO: &str = "import net from 'node:net';
    import { text } from 'node:stream/consumers';
    const echo = (host, sent = 'hi') => text(net.connect(input.ECHO.split(':')[1], host).end(sent));\n";

fn connecting(hosts: &[&str]) -> Value {
    json!({ "allow": { "connect": hosts } })
}

#[test]
fn sockets_behave_as_nodes() {
    let allow = json!({ "net": ["127.0.0.1"], "connect": ["127.0.0.1", "localhost"] });
    let answers = Network::start().agrees_with_node_under("sockets.mjs", allow);
    assert_eq!(answers["large"], true);
    assert_eq!(answers["startTls"], json!(["GO", "secret"]));
    assert_eq!(answers["clientCertificate"], "client");
    assert_eq!(answers["throughOwnTunnel"], "tunnelled");
    assert_eq!(answers["upgrade"], json!([101, "echo", "first back"]));
    assert_eq!(answers["headAsItCame"][2], "Não");
}

#[test]
fn each_grant_opens_only_its_own_kind_of_connection() {
    let network = Network::start();
    let raw = network.run(&format!("{ECHO}await echo('127.0.0.1');"), json!({}));
    assert_eq!(
        raw["failure"]["detail"]["allow"],
        network.fill("allow: { connect: [\"$ECHO\"] }"),
        "{raw}"
    );
    let http = network.run("await fetch('http://$MAIN/');", connecting(&["127.0.0.1"]));
    assert_eq!(
        http["failure"]["detail"]["allow"],
        network.fill("allow: { net: [\"$MAIN\"] }"),
        "{http}"
    );
    let lookup =
        network.run("await (await import('node:dns/promises')).lookup('localhost');", json!({}));
    assert_eq!(
        lookup["failure"]["detail"]["allow"], "allow: { connect: [\"localhost\"] }",
        "{lookup}"
    );
}

#[test]
fn an_upgrade_needs_only_net() {
    let script = "import { once } from 'node:events'; import http from 'node:http'; import net from 'node:net';
        const headers = { connection: 'upgrade', upgrade: 'echo' };
        const createConnection = ({ host, port }) => net.connect(port, host);
        const [, socket] = await once(http.get('http://$MAIN/', { headers, createConnection }), 'upgrade');
        output.read = (await socket.end('back').toArray()).join('');";
    assert_eq!(Network::start().output(script, json!({}))["read"], "first back");
}

#[test]
fn a_wildcard_reaches_no_private_address_by_socket_or_by_lookup() {
    let script = format!(
        "{ECHO}const {{ lookup }} = await import('node:dns/promises');
        const tries = [echo('127.0.0.1'), echo('localhost'), lookup('localhost')];
        output.codes = await Promise.all(tries.map((attempt) => attempt.catch((error) => error.code)));"
    );
    assert_eq!(
        Network::start().output(&script, connecting(&["*"]))["codes"],
        json!(vec!["ERR_ACCESS_DENIED"; 3])
    );
}

#[test]
fn an_address_goes_by_the_name_that_was_looked_up() {
    let network = Network::start();
    let script = format!(
        "{ECHO}const {{ lookup }} = await import('node:dns/promises');
        output.before = await echo('127.0.0.1').catch((error) => error.code);
        output.after = await echo((await lookup('localhost', 4)).address);"
    );
    let grant = network.fill("$ECHO").replace("127.0.0.1", "localhost");
    assert_eq!(
        network.output(&script, connecting(&[&grant])),
        json!({ "before": "ERR_ACCESS_DENIED", "after": "hi" })
    );
}

#[test]
fn the_policy_is_a_ceiling_and_its_net_admits_no_socket() {
    let network = Network::start().under("allow: { net: [127.0.0.1] }");
    network.project.write("s.mjs", "");
    let rejected = network.project.stepwell(&[
        "exec",
        "s.mjs",
        "--allow-connect",
        "127.0.0.1",
        "--policy",
        network.policy,
        "--json",
    ]);
    let rejection = rejected.exits(2).json();
    assert_eq!(rejection["error_code"], "policy_denied");
    assert!(rejection["recovery"].as_str().unwrap().contains("allow.connect"), "{rejection}");
}

#[test]
fn a_raw_socket_goes_through_the_policys_proxy() {
    let network = Network::start().under("allow: { connect: [127.0.0.1] }\nproxy: http://$PROXY");
    let script = "import net from 'node:net'; import { once } from 'node:events';
        const socket = net.connect(input.ECHO.split(':')[1], '127.0.0.1');
        socket.write('hi');
        output.read = `${await once(socket, 'data')}`;
        socket.destroy();";
    assert_eq!(network.output(script, connecting(&["127.0.0.1"]))["read"], "hi");
    assert_eq!(network.seen()[0]["url"], network.fill("CONNECT $ECHO"));
}

#[test]
fn a_bound_secret_is_never_put_into_a_socket() {
    let network = Network::binding("['$MAIN']");
    let script = "import { once } from 'node:events'; import http from 'node:http'; import net from 'node:net';
        const { KEY } = process.env;
        const open = () => net.connect(input.MAIN.split(':')[1], '127.0.0.1');
        await once(open().end(`GET /by-hand HTTP/1.0\\r\\nx-key: ${KEY}\\r\\n\\r\\n`).resume(), 'close');
        const own = open();
        await once(own, 'connect');
        const [reply] = await once(http.get('http://$MAIN/over-own', { headers: { 'x-key': KEY }, createConnection: () => own }), 'response');
        reply.resume();
        const headers = { connection: 'upgrade', upgrade: 'echo', 'x-key': KEY };
        output.upgrade = (await once(http.get('http://$MAIN/', { headers }), 'error'))[0].code;";
    let step = json!({ "env": { "KEY": MASK }, "allow": { "net": ["127.0.0.1"], "connect": ["127.0.0.1"] } });
    assert_eq!(network.output(script, step)["upgrade"], "ERR_ACCESS_DENIED");
    let sent: Vec<_> =
        network.seen().iter().map(|request| request["headers"]["x-key"].to_string()).collect();
    assert!(
        sent.len() == 2 && sent.iter().all(|key| key.contains("standin") && !key.contains(KEY)),
        "{sent:?}"
    );
}

#[test]
fn a_step_may_add_an_authority_but_not_for_a_bound_secret() {
    let script = "output.reply = await fetch('https://$SECURE/').then((reply) => reply.status, (error) => error.cause?.code ?? error.code);";
    let network = Network::start();
    for backend in ["sandbox", "node"] {
        let with =
            |env| network.output(script, json!({ "backend": backend, "env": env }))["reply"].take();
        assert_eq!(with(json!({ "NODE_EXTRA_CA_CERTS": "authority.pem" })), 200, "{backend}");
        assert_eq!(
            with(json!({ "NODE_EXTRA_CA_CERTS": "missing.pem" })),
            "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
            "{backend}"
        );
    }

    let mut network =
        network.under("allow: { net: [127.0.0.1] }\nsecrets: { KEY: { hosts: ['$SECURE'] } }");
    network.env.push(("STEPWELL_SECRET_KEY", KEY.into()));
    network.project.write("../outside.pem", network.project.read("authority.pem"));
    let with = |env| network.output(script, json!({ "env": env }))["reply"].take();
    assert_eq!(with(json!({ "NODE_EXTRA_CA_CERTS": "authority.pem" })), 200);
    assert_eq!(with(json!({ "NODE_EXTRA_CA_CERTS": "../outside.pem" })), "ERR_ACCESS_DENIED");
    assert_eq!(
        with(json!({ "NODE_EXTRA_CA_CERTS": "authority.pem", "KEY": MASK })),
        "UNABLE_TO_VERIFY_LEAF_SIGNATURE"
    );
}

#[test]
fn tls_needs_no_store_of_certificates_on_the_machine() {
    let network =
        Network::start().trusting("SSL_CERT_FILE", "none.pem").trusting("SSL_CERT_DIR", "none");
    let script = "output.reply = (await fetch('https://$SECURE/')).status;";
    assert_eq!(
        network.trusting("NODE_EXTRA_CA_CERTS", "authority.pem").output(script, json!({}))["reply"],
        200
    );
}

#[test]
fn a_body_that_no_header_announces_is_refused() {
    let script =
        "(await import('node:http')).request('http://$MAIN/', { method: 'DELETE' }).end('lost');";
    let step = Network::start().run(script, json!({}));
    assert_eq!(step["failure"]["error_code"], "unsupported_api", "{step}");
    assert!(step["reason"].as_str().unwrap().contains("Content-Length"), "{step}");
}

#[test]
fn a_recording_learns_the_sockets_that_were_used() {
    let network = Network::start();
    let script = "import net from 'node:net'; import dns from 'node:dns/promises';
        net.connect(process.env.PORT, (await dns.lookup('localhost', 4)).address).end().resume();";
    network.project.write("s.mjs", script);
    let port = network.fill("$ECHO").replace("127.0.0.1:", "");
    network.project.stepwell(&["record", "start", "flow"]).exits(0);
    network
        .project
        .stepwell(&[
            "record",
            "script",
            "flow",
            "s.mjs",
            "--learn",
            "--env",
            &format!("PORT={port}"),
        ])
        .exits(0);
    network.project.stepwell(&["record", "finish", "flow"]).exits(0);
    let flow = network.project.read(".stepwell/flows/flow.yaml");
    assert!(
        flow.contains("connect:")
            && flow.contains(&format!("localhost:{port}"))
            && !flow.contains("net:"),
        "{flow}"
    );
    assert_eq!(flow.matches("localhost").count(), 1, "{flow}");
}

#[test]
fn recording_leaves_a_node_steps_sockets_and_its_tls_checks_as_they_are() {
    let mut network = Network::start().trusting("NODE_EXTRA_CA_CERTS", "authority.pem");
    let misnamed =
        "output.code = await fetch('https://$MISNAMED/').catch((error) => error.cause.code);";
    let run = |network: &Network| {
        network.output(
            &format!("await import('./sockets.mjs'); {misnamed}"),
            json!({ "backend": "node" }),
        )
    };
    let plain = run(&network);
    network.args = &["--tape", "t.har"];
    assert_eq!(run(&network), plain);
    assert_eq!(plain["code"], "ERR_TLS_CERT_ALTNAME_INVALID");
}
