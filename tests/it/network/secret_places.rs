//! Where in a request a bound secret may stand.

use serde_json::json;

use super::{KEY, MASK, Network};

#[test]
fn a_secret_is_written_as_each_listed_place_needs() {
    let network = Network::binding("['$MAIN'], in: [query, body]");
    let result = network.with_key(
        "const post = (path, body, headers) => fetch(`http://$MAIN/${path}`, { method: 'POST', body, headers, duplex: 'half' });
        const echoed = await (await fetch(`http://$MAIN/query?key=${key}&n=1`)).text();
        await post('form', new URLSearchParams({ key }));
        await post('json', JSON.stringify({ key }), { 'content-type': 'application/json' });
        await post('stream', ReadableStream.from([...`<${key}>`].map((letter) => Buffer.from(letter))));
        await post('large', `${'x'.repeat(2 ** 18 - 10)}${key}`);
        await trace('http://$MAIN/client', { method: 'PUT' }, (request) => request.end(key));
        await fetch(`http://$OTHER/unbound?${key}`, { method: 'POST', body: key });
        output.result = [...JSON.parse(echoed).url].join('|');",
    );
    assert_eq!(result.as_str().unwrap().replace('|', ""), format!("/query?key={MASK}&n=1"));
    let seen = network.seen();
    let body = |url: &str| {
        seen.iter().find(|request| request["url"] == url).unwrap()["body"].as_str().unwrap()
    };
    assert_eq!(seen[0]["url"], "/query?key=tr0ub4dor%2F3%2Bx%3Dy&n=1");
    assert_eq!(body("/form"), "key=tr0ub4dor%2F3%2Bx%3Dy");
    assert_eq!(body("/json"), json!({ "key": KEY }).to_string());
    assert_eq!(body("/stream"), format!("<{KEY}>"));
    assert_eq!(body("/large").trim_start_matches('x'), KEY);
    assert_eq!(body("/client"), KEY);
    assert!(!seen.last().unwrap().to_string().contains("tr0ub4dor"));
}

#[test]
fn a_stand_in_in_a_place_that_is_not_listed_is_an_error_and_is_not_sent() {
    let script = "const tries = {
            header: () => fetch('http://$MAIN/header', { headers: { 'x-key': key } }),
            query: () => fetch(`http://$MAIN/query?${key}`),
            body: () => fetch('http://$MAIN/body', { method: 'POST', body: key }),
            path: () => fetch(`http://$MAIN/path/${key}`),
        };
        output.result = {};
        for (const [place, send] of Object.entries(tries)) output.result[place] = await send().then(() => 'sent', (error) => error.message);";
    for (places, sent) in [("", "header"), (", in: [query]", "query"), (", in: [body]", "body")] {
        let network = Network::binding(&format!("['$MAIN']{places}"));
        for (place, answer) in network.with_key(script).as_object().unwrap() {
            let refusal =
                format!("bound secret KEY in a request's {place} is denied: it has `in: [{sent}]`");
            assert!(
                answer.as_str().unwrap().contains(if place == sent { "sent" } else { &refusal }),
                "{place}: {answer}"
            );
        }
        assert_eq!(network.seen().len(), 1);
    }
}

#[test]
fn places_are_checked_with_the_policy() {
    for (secret, says) in [
        ("{ in: [body] }", "`in` needs `hosts`"),
        ("{ hosts: [a.test], in: [headers] }", "did you mean `header`"),
    ] {
        let project = crate::support::Project::with(&[
            ("s.mjs", ""),
            ("p.yaml", &format!("secrets: {{ KEY: {secret} }}")),
        ]);
        let rejection =
            project.stepwell(&["exec", "s.mjs", "--policy", "p.yaml", "--json"]).exits(2).json();
        assert!(rejection["message"].as_str().unwrap().contains(says), "{rejection}");
    }
}
